package io.saltpan.write;

import io.saltpan.faults.Rig;
import io.saltpan.testing.Script;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps a script's next requests from the server until they are released. Later ones pass. */
final class HeldRequests {
  private final CompletableFuture<Void> allHeld = new CompletableFuture<>();
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  HeldRequests(Script script, int count) {
    AtomicInteger seen = new AtomicInteger();
    script.reply(
        sent -> {
          int number = seen.incrementAndGet();
          if (number == count) {
            allHeld.complete(null);
          }
          return number > count ? sent.execute() : released.thenCompose(unused -> sent.execute());
        });
  }

  void awaitAll() {
    Rig.resultOf(allHeld);
  }

  void release() {
    released.complete(null);
  }
}
