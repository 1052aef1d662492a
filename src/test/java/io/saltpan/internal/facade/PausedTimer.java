package io.saltpan.internal.facade;

import io.saltpan.Saltpan;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Stops an instance's timer, so that a test decides when sweeps and back-offs happen. */
public final class PausedTimer {
  private final CompletableFuture<Void> resumed = new CompletableFuture<>();

  public PausedTimer(Saltpan pan) {
    CompletableFuture<Void> paused = new CompletableFuture<>();
    ((DefaultSaltpan) pan)
        .engine
        .threads()
        .after(
            Duration.ZERO,
            () -> {
              paused.complete(null);
              resumed.join();
            });
    paused.join();
  }

  public void resume() {
    resumed.complete(null);
  }
}
