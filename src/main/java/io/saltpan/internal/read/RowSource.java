package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.layout.Lease;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The raw rows of a scan, in order, fetched as they are pulled. One pull runs at a time, and each
 * may belong to another call.
 *
 * <p>Answers count only if the layout that they were asked under still holds. When it has changed,
 * or a guardrail has refused a group of buckets, a new walk starts after the last row given out.
 */
public final class RowSource {
  private final Scan scan;
  private final int maxEmpty;
  private @Nullable Walk walk;
  private @Nullable Found last;

  /** A walk's answers, which it has yet to accept. */
  private record Answers(Walk walk, List<AsyncResultSet> results) {}

  /** A source that fails once it has searched {@code maxEmpty} empty partitions. */
  public RowSource(Scan scan, int maxEmpty) {
    this.scan = scan;
    this.maxEmpty = maxEmpty;
  }

  /** The next rows: at most those demanded, and none only at the end. */
  public CompletableFuture<List<Found>> pull(Demand demand, Call call) {
    List<Found> rows = new ArrayList<>();
    return fetchUntil(current -> current.drain(rows, demand.rows()), demand, call)
        .thenApply(
            unused -> {
              last = rows.isEmpty() ? last : rows.get(rows.size() - 1);
              return rows;
            });
  }

  /** Some row that has not been pulled, if any is left. It need not be the next. */
  CompletableFuture<Optional<Found>> witness(Call call) {
    return fetchUntil(current -> current.anyHeld().isPresent(), Demand.of(1), call)
        .thenApply(unused -> Optional.ofNullable(walk).flatMap(Walk::anyHeld));
  }

  /** Starts the count of empty partitions anew, for the next page of a long read. */
  void forgetEmpties() {
    if (walk != null) {
      walk.forgetEmpties();
    }
  }

  private CompletableFuture<Void> fetchUntil(Predicate<Walk> enough, Demand demand, Call call) {
    return Futures.repeat(
        () ->
            walk != null && (enough.test(walk) || walk.isFinished())
                ? CompletableFuture.completedFuture(false)
                : call.replanning(() -> fetch(demand, call)));
  }

  private CompletableFuture<Boolean> fetch(Demand demand, Call call) {
    return Futures.whileHeld(
            () -> scan.table().catalog().lease(call),
            Lease::isValid,
            lease -> {
              Walk current = walkUnder(lease);
              return call.send(current.ask(demand, call))
                  .thenApply(results -> new Answers(current, results));
            })
        .thenApply(
            answers -> {
              call.fetched(answers.walk().accept(answers.results()));
              return true;
            });
  }

  private Walk walkUnder(Lease lease) {
    if (walk == null || !walk.canGoOnUnder(lease.layout())) {
      Scan rest = last == null ? scan : scan.startingAt(Position.after(last, scan));
      walk = new Walk(rest, lease.layout(), maxEmpty);
    }
    return walk;
  }
}
