package io.saltpan.internal.read;

import io.saltpan.internal.schema.TableSchema;

/**
 * Decides how many rows each request of a read fetches, and how many periods are read at once.
 * Fetching too few costs another round trip, and fetching too many costs the server's time and
 * memory. Only a server's guardrail can lower these sizes later.
 *
 * @param rows how many rows the consumer wants
 * @param maxHeld about how many may be fetched and held meanwhile
 * @param isPage whether the read ends with these rows
 */
public record FetchSize(int rows, int maxHeld, boolean isPage) {
  private static final int MAX_PAGE = 5000;

  /** Half of the server's default limit on the tombstones that one request may pass. */
  private static final int TOMBSTONES_PER_PAGE = 50_000;

  /** The accepted chance that some bucket needs a second request. */
  private static final double RISK = 0.05;

  /** No more periods are opened in a round trip once it has this many partition readers. */
  private static final int MAX_READERS_TO_OPEN = 512;

  /** With more rows per bucket, an {@code IN} gains nothing, and a top-up repeats more rows. */
  private static final int MAX_ROWS_IN_GROUP = 128;

  /** For a page, whose rows are all going to be held anyway. */
  public static FetchSize of(int rows) {
    return new FetchSize(rows, Integer.MAX_VALUE, true);
  }

  /** For the next chunk of a long read. */
  static FetchSize within(RowAllowance allowance) {
    int maxHeld = allowance.rows();
    return new FetchSize(Math.max(1, maxHeld / 2), maxHeld, false);
  }

  /** This size, or the first part of it. */
  FetchSize holdingAtMost(int most) {
    return most >= maxHeld
        ? this
        : new FetchSize(Math.min(rows, Math.max(1, most / 2)), most, isPage && rows <= most / 2);
  }

  /** The most rows of any request. Each null written is a tombstone, selected or not. */
  public static int maxPage(TableSchema schema) {
    int nullable = Math.max(1, schema.regular().size());
    return Math.max(1, Math.min(MAX_PAGE, TOMBSTONES_PER_PAGE / nullable));
  }

  /** Whether a first fetch of so many rows per bucket should share a request with others. */
  static boolean suitsGroup(int rowsPerBucket, int maxPage) {
    return rowsPerBucket <= Math.min(MAX_ROWS_IN_GROUP, maxPage);
  }

  /** How many periods to open, given the rows of the last ones: up to twice as many. */
  long periodsToOpen(int earlierOpenings, int lastPeriods, long lastRows) {
    // The first period says nothing of density, since the range or a cursor cuts it short.
    return earlierOpenings < 2
        ? 1
        : (long) Math.min(2.0 * lastPeriods, Math.ceil((double) rows * lastPeriods / lastRows));
  }

  int readersToOpen() {
    return Math.min(MAX_READERS_TO_OPEN, maxHeld);
  }

  /** The size for each of several periods that are opened together: twice its even share. */
  FetchSize perPeriod(long periods) {
    return new FetchSize((int) Math.max(1, Math.min(rows, 2L * rows / periods)), maxHeld, isPage);
  }

  /** The rows to fetch from one of a key's buckets, while {@code readers} hold rows in all. */
  int perBucket(int keys, int buckets, int readers) {
    // Keys are seldom equally busy, so each is given twice its even share.
    int perKey = Math.min(rows, Math.max(1, 2 * rows / keys));
    return Math.min(Math.max(1, maxHeld / readers), shareOf(perKey, buckets));
  }

  /** How many more rows the readers that have run out may fetch together in one round trip. */
  long topUpLimit(int held) {
    return Math.min(maxHeld, 4L * rows + held) - held;
  }

  /**
   * The rows that a partition reader fetches in a top-up. One that has run out doubles its last
   * fetch, within {@code limit}. One that is low refills its share, and the others fetch none.
   */
  int topUp(int share, int waiting, int lastFetch, long limit) {
    if (waiting == 0) {
      return (int) Math.max(share, Math.min(2L * lastFetch, Math.min(rows + 1, limit)));
    }
    return 2 * waiting < Math.min(share, lastFetch) ? share - waiting : 0;
  }

  /**
   * A bucket's share of the first {@code rows} is binomial. This is its upper quantile, by the
   * normal curve with a correction for skew, so one fetch usually suffices: 15 for 100 rows in 16
   * buckets.
   */
  private static int shareOf(int rows, int buckets) {
    double share = 1.0 / buckets;
    double mean = rows * share;
    double tail = 2 * Math.log(buckets / RISK);
    double z = Math.sqrt(tail - Math.log(2 * Math.PI * tail));
    double quantile = mean + z * Math.sqrt(mean * (1 - share)) + (z * z - 1) / 6;
    // One row past the page shows whether anything follows.
    return (int) Math.min(rows + 1L, (long) Math.ceil(quantile + 0.5));
  }
}
