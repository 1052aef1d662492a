package io.saltpan;

import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/**
 * An immutable selection of rows, in clustering order.
 *
 * <p>Cassandra's rule applies: {@link #eq} on leading clustering columns, none skipped, then a
 * range on the next. Of two bounds on one side, the narrower holds. A {@code timeuuid} column may
 * be bounded by an {@link java.time.Instant}.
 *
 * @param <T> the type of a row
 */
public interface Query<T> {

  /** Keeps the rows where {@code column = value}. */
  Query<T> eq(String column, Object value);

  /** Keeps the rows where {@code column > value}. */
  Query<T> gt(String column, Object value);

  /** Keeps the rows where {@code column >= value}. */
  Query<T> gte(String column, Object value);

  /** Keeps the rows where {@code column < value}. */
  Query<T> lt(String column, Object value);

  /** Keeps the rows where {@code column <= value}. */
  Query<T> lte(String column, Object value);

  /**
   * Keeps the rows dated from this long before the query runs, by the first clustering column that
   * is a {@code timestamp} or {@code timeuuid}.
   */
  Query<T> last(Duration duration);

  /** Merges in the rows of another key. Rows that tie come in the order of their keys. */
  Query<T> orKey(Object... key);

  /** The same rows in the opposite order. */
  Query<T> reversed();

  /**
   * Keeps the rows that follow a cursor. It must come from a query on the same table and keys, in
   * the same direction; the range may differ.
   *
   * <p>From a page's {@link Page#endCursor}, this polls for new rows. A row that arrives late, and
   * sorts behind the cursor, is not seen.
   *
   * @throws InvalidCursorException here if it is damaged, or when the query runs if it is foreign
   */
  Query<T> after(String cursor);

  /**
   * Keeps the rows that precede a cursor; {@link #first} then gives those nearest to it. From a
   * page's {@link Page#startCursor}, this polls a query whose newest rows come first.
   */
  Query<T> before(String cursor);

  /**
   * Reads a page of at most {@code k} rows, 1 to 100,000.
   *
   * @throws SearchLimitException if it meets too many empty partitions before it has {@code k} rows
   */
  Page<T> first(int k);

  /** Like {@link #first}, without blocking. */
  CompletionStage<Page<T>> firstAsync(int k);

  /**
   * Reads all the rows in bounded memory, as they are consumed. Closing it stops the fetching.
   * Where too many empty partitions follow a row, it throws {@link SearchLimitException} after it.
   */
  Stream<T> stream();

  /**
   * As {@link #stream}, without blocking. Each subscriber gets a reading of its own, which starts
   * as it subscribes and stays one step ahead of its demand. All signals after {@code onSubscribe}
   * come on the executor.
   */
  Flow.Publisher<T> publisher();

  /**
   * Counts the rows in steps, each with a deadline of its own.
   *
   * @throws SearchLimitException if a step meets too many empty partitions
   */
  long count();

  /** Like {@link #count}, without blocking. */
  CompletionStage<Long> countAsync();

  /**
   * Shows how the rows of one key are spread, and checks the design. It reads whole rows, newest
   * first. With periods, and neither a lower bound nor a period index, it covers the last two
   * periods.
   *
   * @param progress hears the number of rows counted so far, on the calling thread
   */
  Inspection inspect(long maxRows, LongConsumer progress);

  /** Deletes the rows, with one tombstone per partition. This is not atomic. */
  void deleteAll();

  /** Like {@link #deleteAll}, without blocking. */
  CompletionStage<Void> deleteAllAsync();
}
