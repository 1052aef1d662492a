package io.saltpan.internal.table;

import io.saltpan.CallOptions;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Door;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Operation;
import io.saltpan.internal.request.Route;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * What a user asked for, in a form that serves the blocking method and its async twin alike.
 *
 * @param work fetches or writes raw values
 * @param finish maps them, on the caller's thread or the callback executor
 */
record Task<R, T>(
    Door door,
    Route route,
    Operation operation,
    CallOptions options,
    Function<Call, CompletableFuture<R>> work,
    Function<R, T> finish) {

  T block() {
    Call call = door.beginBlocking(route, operation, options);
    return door.join(call, Futures.start(() -> work.apply(call)), finish);
  }

  CompletableFuture<T> async() {
    return start(door.threads().callbacks());
  }

  /** For a result that only Saltpan sees. */
  CompletableFuture<T> background() {
    return start(door.threads().workers());
  }

  private CompletableFuture<T> start(Executor executor) {
    return Futures.start(
        () -> {
          Call call = door.begin(route, operation, options, executor);
          return door.deliver(call, Futures.start(() -> work.apply(call)), finish);
        });
  }
}
