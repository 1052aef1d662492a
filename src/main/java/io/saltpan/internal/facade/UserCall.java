package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.CallOptions;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.PublicErrors;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import io.saltpan.internal.schema.TableName;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs one call by a user, either blocking or async, so that both forms of a method share their
 * code.
 *
 * @param work fetches or writes raw values
 * @param finish maps them, on the caller's thread or the callback executor
 */
record UserCall<R, T>(
    RequestEngine engine,
    TablePolicies policies,
    Operation operation,
    CallOptions options,
    Function<Call, CompletableFuture<R>> work,
    Function<R, T> finish) {

  private static final Set<Operation> MAPS_NOTHING =
      EnumSet.of(Operation.PUT, Operation.UPDATE, Operation.ADD);

  T block() {
    Call call = engine.beginBlocking(policies, operation, options);
    try {
      return engine.join(call, Futures.start(() -> work.apply(call)), finish);
    } catch (RuntimeException e) {
      throw PublicErrors.of(e);
    }
  }

  CompletableFuture<T> async() {
    ThreadPools threads = engine.threads();
    return start(MAPS_NOTHING.contains(operation) ? threads.shortCallbacks() : threads.callbacks());
  }

  /** Completes on a worker thread, so no user code may be chained to the result. */
  CompletableFuture<T> background() {
    return start(engine.threads().workers());
  }

  /** Runs blocking work on schema or layouts, which uses the session directly and is not queued. */
  static <V> V administer(RequestEngine engine, TableName table, Supplier<V> work) {
    ThreadPools.refuseDriverThread(table.toString());
    engine.checkOpen(table.toString());
    try {
      return work.get();
    } catch (DriverException e) {
      throw new SaltpanException(
          table + ": cannot read its schema or layout: " + e.getMessage(), e, false);
    } catch (RuntimeException e) {
      throw PublicErrors.of(e);
    }
  }

  private CompletableFuture<T> start(Executor executor) {
    return Futures.start(
        () -> {
          Call call = engine.begin(policies, operation, options, executor);
          return engine.deliver(call, Futures.start(() -> work.apply(call)), finish);
        });
  }
}
