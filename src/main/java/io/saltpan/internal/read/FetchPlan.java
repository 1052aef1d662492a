package io.saltpan.internal.read;

/**
 * How one pull keeps within a bound on bytes: by asking for fewer rows at a time or, where rows are
 * wide, by merging only their primary keys and then looking up the rows that are wanted. A merge
 * needs rows from every bucket, and drops most of them when the page is small.
 *
 * @param size what one round trip may fetch of whole rows
 * @param rowBytes the estimate that it rests on
 */
record FetchPlan(FetchSize size, boolean keysFirst, long rowBytes) {
  /** What a read may fetch ahead of its consumer. */
  static final long MAX_BYTES = Math.min(16 * 1024 * 1024, Runtime.getRuntime().maxMemory() / 16);

  /** A second round trip is worth its cost if it saves this much. */
  private static final long MAX_WASTE = 1024 * 1024;

  /**
   * How many rows of new keys are looked up to learn their size, before the rest is planned anew.
   */
  private static final int ROWS_TO_MEASURE = 4;

  static FetchPlan of(KeyScan scan, FetchSize wanted) {
    RowSizes sizes = scan.selection().rowSizes();
    long ofKeys = sizes.ofKeys(scan.keys());
    long bytes = ofKeys > 0 ? ofKeys : sizes.ofTable();
    if (!sizes.mayBeWide()
        || (ofKeys > 0 && ofKeys < MAX_BYTES / (2L * ScanExecution.MAX_PARTITIONS))) {
      return direct(wanted, bytes > 0 ? bytes : sizes.ofNarrowRow());
    }
    int buckets = scan.width();
    int keys = scan.keys().size();
    long fetched = (long) buckets * wanted.perBucket(keys, Math.max(1, buckets / keys), buckets);
    if (buckets == 1 && wanted.isPage()) {
      // This fetches no more than a plain query would.
      return direct(wanted, bytes > 0 ? bytes : sizes.ofNarrowRow());
    }
    // Other keys' rows are too weak a guide for a read that fetches many times its page.
    boolean unknown = bytes == 0 || (ofKeys == 0 && fetched > 16L * wanted.rows() + 64);
    bytes = unknown ? Math.max(bytes, RowSizes.UNKNOWN_BYTES) : bytes;
    boolean wasteful =
        wanted.isPage()
            && bytes >= RowSizes.WIDE_ROW
            && (fetched - wanted.rows()) * bytes > MAX_WASTE;
    if (buckets == 1 || !(wasteful || 2L * buckets * bytes > MAX_BYTES)) {
      return direct(wanted, bytes);
    }
    long rows = Math.min(MAX_BYTES / bytes, ofKeys == 0 ? ROWS_TO_MEASURE : Integer.MAX_VALUE);
    return new FetchPlan(
        FetchSize.of((int) Math.max(1, Math.min(wanted.rows(), rows))), true, bytes);
  }

  private static FetchPlan direct(FetchSize wanted, long rowBytes) {
    return new FetchPlan(
        wanted.holdingAtMost((int) Math.max(1, MAX_BYTES / rowBytes)), false, rowBytes);
  }
}
