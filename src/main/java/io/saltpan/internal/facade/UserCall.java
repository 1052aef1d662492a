package io.saltpan.internal.facade;

import io.saltpan.internal.request.PublicErrors;
import io.saltpan.SaltpanException;
import io.saltpan.CallOptions;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * What a user asked for, in a form that serves the blocking method and its async twin alike.
 *
 * @param work fetches or writes raw values
 * @param finish maps them, on the caller's thread or the callback executor
 */
record UserCall<R, T>(
    RequestEngine engine,
    TablePolicies route,
    Operation operation,
    CallOptions options,
    Function<Call, CompletableFuture<R>> work,
    Function<R, T> finish) {

  T block() {
    Call call = engine.beginBlocking(route, operation, options);
    try {
return engine.join(call, Futures.start(() -> work.apply(call)), finish);
} catch (SaltpanException e) {
throw PublicErrors.of(e);
}
  }

  CompletableFuture<T> async() {
    return start(engine.threads().callbacks());
  }

  /** For a result that only Saltpan sees. */
  CompletableFuture<T> background() {
    return start(engine.threads().workers());
  }

  private CompletableFuture<T> start(Executor executor) {
    return Futures.start(
        () -> {
          Call call = engine.begin(route, operation, options, executor);
          return engine.deliver(call, Futures.start(() -> work.apply(call)), finish);
        });
  }
}
