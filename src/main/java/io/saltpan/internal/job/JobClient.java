package io.saltpan.internal.job;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.CallOptions;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * A job's way to the cluster. It reads and writes all replicas, so a copy keeps whatever guarantee
 * its row was written with. That fails sooner than users' calls do, so it has a breaker of its own.
 * The session's retry policy cannot weaken that: a downgraded or ignored request is a failed one.
 */
public final class JobClient {

  /** A row's copy is sent within half of this after its read, and arrives within this. */
  public static final Duration DEADLINE = Duration.ofSeconds(30);

  private final RequestEngine engine;
  private final TablePolicies route;
  private final CallOptions options;

  public JobClient(RequestEngine engine, Table table, CallOptions own) {
    this.engine = engine;
    this.route = engine.jobPolicies(table.name().toString());
    CallOptions strict =
        CallOptions.none().withConsistency(ConsistencyLevel.ALL).withDeadline(DEADLINE);
    this.options = own.executionProfile().map(strict::withExecutionProfile).orElse(strict);
  }

  public CqlSession session() {
    return engine.session();
  }

  /** Does one step's work. Blocks. */
  public <T> T call(Function<Call, CompletableFuture<T>> work) {
    Call call = engine.beginBlocking(route, Operation.JOB, options).requiringFullConsistency();
    return engine.join(call, Futures.start(() -> work.apply(call)), Function.identity());
  }

  public List<AsyncResultSet> send(List<? extends Request> requests) {
    return call(call -> call.send(requests));
  }
}
