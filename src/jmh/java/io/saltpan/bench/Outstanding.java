package io.saltpan.bench;

import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** Keeps at most a given number of writes in flight. */
final class Outstanding {
  private final int most;
  private final Semaphore permits;
  private final AtomicReference<Throwable> failure = new AtomicReference<>();

  Outstanding(int most) {
    this.most = most;
    this.permits = new Semaphore(most);
  }

  void start(Supplier<CompletionStage<?>> write) {
    permits.acquireUninterruptibly();
    var unused =
        write
            .get()
            .whenComplete(
                (result, error) -> {
                  if (error != null) {
                    failure.set(error);
                  }
                  permits.release();
                });
  }

  void finish() {
    permits.acquireUninterruptibly(most);
    if (failure.get() != null) {
      throw new IllegalStateException(failure.get());
    }
  }
}
