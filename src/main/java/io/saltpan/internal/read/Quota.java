package io.saltpan.internal.read;

/** How many rows to ask of each bucket, so that usually none has to be asked twice. */
final class Quota {

  /** The accepted chance that some bucket runs dry. */
  private static final double RISK = 0.05;

  private Quota() {}

  /**
   * A bucket's share of the first {@code rows} is binomial. This is its upper quantile, by the
   * normal curve with a correction for skew: 15 for 100 rows in 16 buckets.
   */
  static int of(int rows, int buckets) {
    double share = 1.0 / buckets;
    double mean = rows * share;
    double tail = 2 * Math.log(buckets / RISK);
    double z = Math.sqrt(tail - Math.log(2 * Math.PI * tail));
    double quantile = mean + z * Math.sqrt(mean * (1 - share)) + (z * z - 1) / 6;
    // One row past the page shows whether anything follows.
    return (int) Math.min(rows + 1L, (long) Math.ceil(quantile + 0.5));
  }
}
