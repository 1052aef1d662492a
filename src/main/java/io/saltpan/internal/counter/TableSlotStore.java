package io.saltpan.internal.counter;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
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
  /** A row outlives its counter, since it tells the other slots when that ended. */
  private static final long KEPT_AFTER_EXPIRY = Duration.ofMinutes(10).toMillis();

  /** A source's position is kept for as long as its events may be delivered again. */
  private static final long POSITION_KEPT = Duration.ofDays(7).toMillis();

  private static final int PAGE = 500;

  @Override
  public CompletableFuture<List<Slot>> read(Key counter, @Nullable String only) {
    return RowSource.underLease(
        counters.table(),
        call,
        layout ->
            readPages(
                new Request.Select(0, counters.select(counter, only), PAGE, null),
                new ArrayList<>()));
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
    // The reset row outlives every row that it voids.
    long kept =
        slot.name().equals(Slot.RESET)
            ? POSITION_KEPT + KEPT_AFTER_EXPIRY
            : slot.position() == Slot.NO_POSITION ? KEPT_AFTER_EXPIRY : POSITION_KEPT;
    return Lifetime.seconds(Duration.ofMillis(Math.max(0, slot.expires() - now()) + kept));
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
