package io.saltpan.internal.read;

/**
 * What a consumer asks of a {@link RowSource}.
 *
 * @param rows how many it wants
 * @param room about how many may be fetched and held meanwhile
 */
public record FetchSize(int rows, int room) {

  /** The accepted chance that some bucket runs dry. */
  private static final double RISK = 0.05;

  /** For a page, whose rows are all going to be held anyway. */
  public static FetchSize of(int rows) {
    return new FetchSize(rows, Integer.MAX_VALUE);
  }

  /**
   * A bucket's share of the first {@code rows} is binomial. To ask for its upper quantile means
   * that usually no bucket has to be asked twice. This gives it, by the normal curve with a
   * correction for skew: 15 for 100 rows in 16 buckets.
   */
  static int shareOf(int rows, int buckets) {
    double share = 1.0 / buckets;
    double mean = rows * share;
    double tail = 2 * Math.log(buckets / RISK);
    double z = Math.sqrt(tail - Math.log(2 * Math.PI * tail));
    double quantile = mean + z * Math.sqrt(mean * (1 - share)) + (z * z - 1) / 6;
    // One row past the page shows whether anything follows.
    return (int) Math.min(rows + 1L, (long) Math.ceil(quantile + 0.5));
  }

  boolean isPage() {
    return room == Integer.MAX_VALUE;
  }
}
