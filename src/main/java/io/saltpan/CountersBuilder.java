package io.saltpan;

import com.datastax.oss.driver.api.core.type.DataType;
import java.time.Duration;

/** Describes a table of {@link Counters}. */
public interface CountersBuilder {
  /** Adds a column to the key that names a counter. A table that exists needs none. */
  CountersBuilder key(String column, DataType type);

  /**
   * Ends each counter as a whole, this long after its first add. The next add starts it from zero.
   * This is stored when the table is created, as its {@code default_time_to_live}.
   */
  CountersBuilder expireAfter(Duration duration);

  /** As {@link TableBuilder#cacheFor}. */
  CountersBuilder cacheFor(Duration maxAge);

  /** The options of every call, unless {@link Counters#with} overrides them. */
  CountersBuilder options(CallOptions options);

  /**
   * Creates the table unless it exists, and opens it. If the role may not, the error gives the CQL.
   * Blocks.
   */
  Counters open();
}
