package io.saltpan;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import com.datastax.oss.driver.api.core.cql.Row;
import com.typesafe.config.Config;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.saltpan.internal.facade.SaltpanBuilder;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Opens bucketed tables on a session. Keep one per session: it owns the request queue, the cache
 * and a few threads. It and the handles it gives are thread-safe; builders are not.
 *
 * <pre>{@code
 * try (Saltpan pan = Saltpan.builder(session).build()) {
 *   BucketedTable<Log> logs = pan.table("monitoring_logs.severity_logs", Log.class)
 *       .buckets("bucket", 16)
 *       .timeBuckets("day_bucket", "event_time", Duration.ofDays(1))
 *       .open();
 *   logs.put(log);
 *   Page<Log> page = logs.query("ERROR").last(Duration.ofHours(1)).first(100);
 * }
 * }</pre>
 *
 * <p>A caller's mistake is an {@link IllegalArgumentException}, and any other failure a {@link
 * SaltpanException}. Methods named {@code ...Async} never block, report every failure through their
 * stage, and stop work when its future is cancelled. Their callbacks may block.
 */
public interface Saltpan extends AutoCloseable {

  /** Starts building on {@code session}, which stays the caller's to close. */
  static Builder builder(CqlSession session) {
    return new SaltpanBuilder(session);
  }

  /**
   * Describes a table whose rows are records. A component maps the column of the same name,
   * ignoring case and underscores. A record that lacks some columns reads only those it has, and
   * cannot be written.
   *
   * @param name {@code keyspace.table} as in CQL, or just the table if the session has a keyspace
   */
  <T extends Record> TableBuilder<T> table(String name, Class<T> type);

  /**
   * Describes a table whose rows are any class.
   *
   * @param reader makes an object from a row that has every column
   * @param writer sets an object's columns by name; a column it leaves unset is left as it is
   */
  <T> TableBuilder<T> table(
      String name, Function<Row, T> reader, BiConsumer<T, BoundStatementBuilder> writer);

  /**
   * Describes a table of counters.
   *
   * @param name as for {@link #table(String, Class)}
   */
  CountersBuilder counters(String name);

  /** Starts an empty logged batch. */
  Batch batch();

  /**
   * Refuses new calls, gives running ones ten seconds before failing them, and ends Saltpan's
   * threads. The session stays open.
   */
  @Override
  void close();

  /**
   * Settings shared by all tables. Those that are not given here come from the section {@code
   * saltpan} of the configuration, whose defaults are in this library's {@code reference.conf}.
   */
  interface Builder {

    /**
     * Reads the section {@code saltpan} of {@code config}, in place of {@code application.conf} and
     * the system properties.
     */
    Builder config(Config config);

    /** The clock behind {@link Query#last}, retention and periods. By default, the system's. */
    Builder clock(Clock clock);

    /** Where async calls map rows and complete. By default, a pool of Saltpan's own. */
    Builder executor(Executor executor);

    /**
     * How long an instance may use a table's layout without reading it again, 30 seconds by
     * default. A resize takes about five of these besides its copying. It is stored with the layout
     * when a table is first opened.
     */
    Builder layoutLease(Duration lease);

    /**
     * How far the clocks of two instances may differ, 5 seconds by default. Stored as the lease is.
     */
    Builder maxClockSkew(Duration skew);

    /** The most requests sent and not yet answered, 256 by default. The rest wait their turn. */
    Builder maxRequests(int requests);

    /** How many waiting requests make the queue full, 8,192 by default. */
    Builder maxQueued(int requests);

    /**
     * How many buckets with a replica in common a read may ask in one {@code IN} query, 8 by
     * default. With 1, each has a request of its own, which a server that waits for its disks can
     * serve side by side. A search of empty periods asks about 12 times as many at once, or with 1
     * about each on its own.
     */
    Builder bucketsPerRequest(int buckets);

    /**
     * How many empty partitions one read may search, 20,000 by default. See {@link
     * SearchLimitException}.
     */
    Builder maxEmptyPartitions(int partitions);

    /** The size of the cache behind {@link TableBuilder#cacheFor}, 64 MiB by default. */
    Builder cacheBytes(long bytes);

    /** Takes the retry named {@code saltpan} from this registry. It sees only transient errors. */
    Builder retries(RetryRegistry registry);

    /**
     * Takes the breakers {@code saltpan:<table>:read} and {@code :write} from this registry, and
     * adds to it those of failing replicas.
     */
    Builder circuitBreakers(CircuitBreakerRegistry registry);

    /** Takes the bulkhead named {@code saltpan}, which must not wait, from this registry. */
    Builder bulkheads(BulkheadRegistry registry);

    /** Where metrics go. By default, Micrometer's global registry. */
    Builder metrics(MeterRegistry registry);

    /**
     * Builds the instance. If the configuration lists tables, it blocks to check them against the
     * server's schema.
     *
     * @throws IllegalArgumentException for an unknown or invalid setting, with its file and line
     */
    Saltpan build();
  }
}
