package io.saltpan.internal.counter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.schema.TableName;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * What the updates of one table's counters share on an instance: their queues and its writer id.
 */
public final class CounterAdder {
  private static final int MAX_CROWDED = 10_000;

  final TableName table;
  final WriterLease lease;
  private final AddCombiner combiner;

  /**
   * The slots whose counter was lately seen to have many rows, which an update then need not read
   * again, and what that read showed.
   */
  final Cache<SlotId, CounterState.Times> crowded;

  public CounterAdder(TableName table, WriterLease lease, Clocks clocks) {
    this.table = table;
    this.lease = lease;
    this.combiner = new AddCombiner(table, clocks, Add::slot);
    this.crowded =
        Caffeine.newBuilder()
            .maximumSize(MAX_CROWDED)
            .ticker(clocks::nanos)
            .expireAfterWrite(SlotUpdate.WHOLE_READ_VALID)
            .executor(Runnable::run)
            .build();
  }

  public AddCombiner combiner() {
    return combiner;
  }

  /** Stores adds that the combiner has gathered, which are all for one slot. */
  public CompletableFuture<Void> store(List<Add> adds, SlotStore store) {
    return new SlotUpdate(this, adds, store).run();
  }
}
