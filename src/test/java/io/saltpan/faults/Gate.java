package io.saltpan.faults;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Holds back the server's answers until it is opened. */
public final class Gate {
  private final CompletableFuture<Void> opened = new CompletableFuture<>();
  private final AtomicInteger answers = new AtomicInteger();

  CompletableFuture<AsyncResultSet> hold(CompletableFuture<AsyncResultSet> reply) {
    return reply
        .whenComplete((answer, error) -> answers.incrementAndGet())
        .thenCombine(opened, (answer, unused) -> answer);
  }

  /** Waits until the server has given this many answers. */
  public void awaitAnswers(int count) {
    Rig.eventually().until(() -> answers.get() >= count);
  }

  public void open() {
    opened.complete(null);
  }
}
