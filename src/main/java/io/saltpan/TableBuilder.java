package io.saltpan;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * Says how a table is bucketed. A table may have a salt, periods, both or neither. Its <em>key</em>
 * is the partition key without the bucket and period columns, which callers never pass or map.
 *
 * <p>The builder starts from the table's entry in the configuration, and each call overrides that.
 * The first open stores the table's definition, and a salt or periods that a later one leaves out
 * come from there.
 *
 * @param <T> the type of a row
 */
public interface TableBuilder<T> {

  /**
   * Spreads each key over {@code count} buckets, 1 to 1,024, by a hash of the spread columns. The
   * counts are stored when the table is first opened; after that, only a resize changes them.
   */
  TableBuilder<T> buckets(String column, int count);

  /** Gives one key a count of its own. */
  TableBuilder<T> bucketsFor(int count, Object... key);

  /**
   * Spreads each key by the caller's own function, for a table that is already bucketed.
   *
   * @param first the lowest bucket number
   * @param last the highest bucket number
   * @param name identifies the function; give another name to one that places rows differently
   * @param function gives the bucket for the spread columns' values, in primary key order
   */
  TableBuilder<T> buckets(
      String column, int first, int last, String name, ToIntFunction<List<Object>> function);

  /**
   * Puts each row in a random bucket from {@code first} to {@code last}, for a table that is
   * already written that way. A row then has no fixed bucket: putting it twice may store it twice,
   * and {@code get} and {@code delete} visit every bucket.
   */
  TableBuilder<T> randomBuckets(String column, int first, int last);

  /** The primary key columns that choose a row's bucket. By default, all clustering columns. */
  TableBuilder<T> spreadBy(String... columns);

  /**
   * Splits each key into periods of a fixed width in UTC.
   *
   * @param column the partition key column that holds the period
   * @param timeColumn the first clustering column, a {@code timestamp} or {@code timeuuid}
   */
  TableBuilder<T> timeBuckets(String column, String timeColumn, Duration width);

  /** Splits each key into the given periods. */
  TableBuilder<T> timeBuckets(String column, String timeColumn, Periods periods);

  /**
   * Keeps a side table of the periods in which each key has rows, so that reads skip the others and
   * need no lower bound. A key's first put in a period then costs one more write. The choice is
   * stored, and every instance follows it. A table that already has rows or a stored definition
   * needs {@link BucketedTable#indexPeriods} once.
   */
  TableBuilder<T> periodIndex();

  /**
   * Refuses older rows, and gives queries a lower bound. They still cover what another instance has
   * written before it.
   */
  TableBuilder<T> earliest(Instant time);

  /**
   * Refuses rows that are dated further ahead than this, 10 minutes by default. Reads over periods
   * start there, or wherever another instance has written.
   */
  TableBuilder<T> maxAhead(Duration duration);

  /** Expires each new row this long after its own time. A row already past that is not written. */
  TableBuilder<T> retention(Duration duration);

  /**
   * Serves pages from memory for at most this long after their read began. Writes made through the
   * same {@link Saltpan} are seen at once.
   */
  TableBuilder<T> cacheFor(Duration maxAge);

  /**
   * Accepts a {@code timestamp} as the only clustering column: one row per millisecond is meant.
   */
  TableBuilder<T> oneRowPerInstant();

  /**
   * Gives hot keys more buckets by themselves, with the other settings of {@link AutoResize} at
   * their defaults.
   *
   * @param writesPerBucket the writes a second that one bucket should take at most
   */
  TableBuilder<T> autoResize(int writesPerBucket, int maxBuckets);

  /**
   * Gives hot keys more buckets by themselves, and takes them back once a key has long been cool.
   * The instances that ask for this share their load in the table {@code saltpan_load}, and the one
   * that has run longest decides, by its own settings. It goes on until this {@link Saltpan} is
   * closed.
   */
  TableBuilder<T> autoResize(AutoResize settings);

  /** Makes this handle refuse to resize. It still follows a resize by another. */
  TableBuilder<T> fixedLayout();

  /** The options of every call on this table, unless {@link BucketedTable#with} overrides them. */
  TableBuilder<T> options(CallOptions options);

  /** Checks the description against the server's schema, and opens the table. Blocks. */
  BucketedTable<T> open();

  /**
   * Opens the table as a ranking, highest score first, and creates its side table if there is none.
   * A table has at most one ranking. Blocks.
   *
   * @param scoreColumn a column of any numeric type outside the primary key
   */
  Ranking<T> openRanking(String scoreColumn);

  /** Like {@link #openRanking}, with the lowest score first. */
  Ranking<T> openRankingLowestFirst(String scoreColumn);
}
