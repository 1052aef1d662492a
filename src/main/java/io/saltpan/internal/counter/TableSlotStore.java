package io.saltpan.internal.counter;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ListTooLongException;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Lifetime;
import io.saltpan.internal.write.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The {@link SlotStore} on Cassandra. Its writes are ordinary puts, so the cache hears of them. */
public record TableSlotStore(CounterTable counters, Writer writer, Call call) implements SlotStore {
  /** A source's position is kept for as long as its events may be delivered again. */
  public static final Duration POSITION_KEPT = Duration.ofDays(7);

  /** Allows for clocks that differ, and for slow writes. */
  private static final long MARGIN_MILLIS = Duration.ofMinutes(10).toMillis();

  private static final int PAGE = 500;

  @Override
  public CompletableFuture<List<Slot>> read(Key counter, @Nullable String only) {
    // Two rows take an IN. Where a guardrail refuses that, all rows serve as well.
    boolean two = only != null && call.valuesPerList() >= 2;
    Request.Select select =
        new Request.Select(
            List.of(0), counters.select(counter, two ? only : null), PAGE, null, two ? 2 : 0, null);
    return RowSource.underLease(
            counters.table(), call, layout -> readPages(select, new ArrayList<>()))
        .exceptionallyCompose(
            error ->
                Futures.unwrap(error) instanceof ListTooLongException
                    ? read(counter, null)
                    : CompletableFuture.failedFuture(error));
  }

  private CompletableFuture<List<Slot>> readPages(Request.Select select, List<Slot> slots) {
    return call.send(List.of(select))
        .thenCompose(
            answers -> {
              AsyncResultSet answer = answers.get(0);
              answer.currentPage().forEach(row -> slots.add(counters.slotOf(RawRow.whole(row))));
              return answer.hasMorePages()
                  ? readPages(select.after(answer, PAGE), slots)
                  : completedFuture(slots);
            });
  }

  @Override
  public CompletableFuture<Void> write(Key counter, Slot slot, long timestamp) {
    return writer.write(List.of(counters.put(counter, slot, ttlOf(slot))), false, timestamp, call);
  }

  private int ttlOf(Slot slot) {
    if (slot.expires() == Slot.NEVER) {
      return 0;
    }
    return Lifetime.seconds(
        Duration.ofMillis(Math.max(0, slot.expires() - now()) + keptAfterExpiry(slot)));
  }

  /** In milliseconds. */
  private static long keptAfterExpiry(Slot slot) {
    long longest = POSITION_KEPT.toMillis();
    if (slot.name().equals(Slot.RESET)) {
      // The reset row outlives every row that it voids.
      return longest + MARGIN_MILLIS;
    } else if (slot.position() != Slot.NO_POSITION || slot.startedSlot() != null) {
      return longest;
    }
    // A writer that missed this row may have begun the counter again, up to a lifetime later. This
    // row's expiry voids that writer's slot, which would count again if this row went first.
    return Math.min(longest, slot.expires() - slot.started() + MARGIN_MILLIS);
  }

  /**
   * The schema is checked first, or a counter could expire although an ALTER has said otherwise.
   */
  @Override
  public CompletableFuture<Long> lifetime() {
    Table table = counters.table();
    return table.currentSchema().defaultTtl() == 0
        ? completedFuture(0L)
        : await(table.catalog().schema().check(), "the schema")
            .thenApply(unused -> 1000L * table.currentSchema().defaultTtl());
  }

  @Override
  public long now() {
    return counters.table().timeline().now();
  }

  @Override
  public <T> CompletableFuture<T> await(CompletableFuture<T> shared, String what) {
    return call.awaitShared(shared, what);
  }
}
