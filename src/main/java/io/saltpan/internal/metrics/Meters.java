package io.saltpan.internal.metrics;

import io.saltpan.Page;
import java.util.List;
import java.util.function.IntSupplier;

/** Receives metrics, by default ignoring them, so that other code need not use Micrometer. */
public interface Meters {
  Meters NONE = new Meters() {};

  /** Something that is counted per table. */
  enum Event {
    RETRY("saltpan.retries"),
    HEDGE("saltpan.hedges"),
    COMBINED_PUT("saltpan.puts.combined"),
    TOP_UP("saltpan.topups"),
    REJECTION("saltpan.rejections"),
    CACHE_HIT("saltpan.cache.hits"),
    CACHE_MISS("saltpan.cache.misses"),
    SHARED_READ("saltpan.reads.shared"),
    ROW_RETURNED("saltpan.rows.returned");

    final String meterName;

    Event(String meterName) {
      this.meterName = meterName;
    }
  }

  /** One table's metrics. */
  interface OfTable {
    default void call(Operation operation, String outcome, long nanos) {}

    default void read(Page.Cost cost) {}

    default void count(Event event, long times) {}

    /** Counts a decision of {@code autoResize} on some keys. Both tags have only a few values. */
    default void decided(String decision, String reason, int keys) {}

    /** Takes the meters out of their registry. Whatever is recorded afterwards is lost. */
    default void remove() {}
  }

  /** Records everything in the metrics of each of several tables. */
  record OfSeveralTables(List<OfTable> tables) implements OfTable {
    @Override
    public void call(Operation operation, String outcome, long nanos) {
      tables.forEach(table -> table.call(operation, outcome, nanos));
    }

    @Override
    public void read(Page.Cost cost) {
      tables.forEach(table -> table.read(cost));
    }

    @Override
    public void count(Event event, long times) {
      tables.forEach(table -> table.count(event, times));
    }
  }

  default OfTable table(String name) {
    return new OfTable() {};
  }

  default void gauge(String name, IntSupplier value) {}

  default void close() {}
}
