package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.CallOptions;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Door;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Operation;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Route;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * A job's way to the cluster. It reads and writes all replicas, so a copy keeps whatever guarantee
 * its row was written with. That fails sooner than users' calls do, so it has a breaker of its own.
 * The session's retry policy cannot weaken that: a downgraded or ignored request is a failed one.
 */
public final class Cluster {

  /** A row's copy is sent within half of this after its read, and arrives within this. */
  static final Duration DEADLINE = Duration.ofSeconds(30);

  private final Door door;
  private final Route route;
  private final CallOptions options;

  public Cluster(Door door, Table table, CallOptions own) {
    this.door = door;
    this.route = door.jobRoute(table.name().toString());
    CallOptions strict =
        CallOptions.none().withConsistency(ConsistencyLevel.ALL).withDeadline(DEADLINE);
    this.options = own.executionProfile().map(strict::withExecutionProfile).orElse(strict);
  }

  public CqlSession session() {
    return door.session();
  }

  /** Does one step's work. Blocks. */
  public <T> T call(Function<Call, CompletableFuture<T>> work) {
    Call call = door.beginBlocking(route, Operation.JOB, options).requiringFullConsistency();
    return door.join(call, Futures.start(() -> work.apply(call)), Function.identity());
  }

  List<AsyncResultSet> send(List<? extends Request> requests) {
    return call(call -> call.send(requests));
  }
}
