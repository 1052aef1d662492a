package io.saltpan.internal.request;

import io.saltpan.Page;
import java.util.function.IntSupplier;

/** Where metrics go. The methods do nothing unless overridden. */
public interface Meters {
  Meters NONE = new Meters() {};

  /** Something that is counted per table. */
  enum Event {
    RETRY,
    TOP_UP,
    REJECTION,
    CACHE_HIT,
    CACHE_MISS,
    SHARED_READ,
    ROW_RETURNED
  }

  /** One table's metrics. */
  interface Table {
    default void call(Operation operation, String outcome, long nanos) {}

    default void read(Page.Cost cost) {}

    default void count(Event event, long times) {}
  }

  default Table table(String name) {
    return new Table() {};
  }

  default void gauge(String name, IntSupplier value) {}

  default void close() {}
}
