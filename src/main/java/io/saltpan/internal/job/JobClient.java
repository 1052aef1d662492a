package io.saltpan.internal.job;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.CallOptions;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Sends a job's requests, at consistency level ALL, so that a copy keeps whatever guarantee its row
 * was written with. ALL fails sooner than users' calls do, so jobs have their own circuit breaker.
 * A request that the session's retry policy downgrades or ignores counts as failed.
 */
public final class JobClient {

  /** The deadline of each call. A row's copy is sent within half of this after its read. */
  public static final Duration DEADLINE = Duration.ofSeconds(30);

  private final RequestEngine engine;
  private final TablePolicies policies;
  private final CallOptions options;

  public JobClient(RequestEngine engine, Table table, CallOptions own) {
    this.engine = engine;
    this.policies = engine.jobPolicies(table.name().toString());
    CallOptions strict =
        CallOptions.none().withConsistency(ConsistencyLevel.ALL).withDeadline(DEADLINE);
    this.options = own.executionProfile().map(strict::withExecutionProfile).orElse(strict);
  }

  public CqlSession session() {
    return engine.session();
  }

  /** Does one step's work. Blocks. */
  public <T> T call(Function<Call, CompletableFuture<T>> work) {
    Call call = engine.beginBlocking(policies, Operation.JOB, options).requiringFullConsistency();
    return engine.join(call, Futures.start(() -> work.apply(call)), Function.identity());
  }
}
