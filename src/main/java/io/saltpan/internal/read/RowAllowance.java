package io.saltpan.internal.read;

/**
 * Estimates how many rows a stream or a job may hold in memory. The server pages by rows and not by
 * bytes, so this starts small, and grows as far as the size of the rows seen allows.
 */
public final class RowAllowance {
  private static final long MAX_BYTES = 16 * 1024 * 1024;
  private static final int FIRST_ROWS = 128;
  private static final int MAX_ROWS = 16_384;

  private final int maxRows;
  private final long maxBytes;
  private int rows;
  private long rowBytes = 1;

  public RowAllowance() {
    this(FIRST_ROWS, MAX_ROWS, MAX_BYTES);
  }

  private RowAllowance(int firstRows, int maxRows, long maxBytes) {
    this.rows = firstRows;
    this.maxRows = maxRows;
    this.maxBytes = maxBytes;
  }

  /** For a reader that has no {@link FetchPlan} to keep its requests within the heap's share. */
  public static RowAllowance perRequest(int firstRows, int maxRows) {
    return new RowAllowance(Math.min(firstRows, maxRows), maxRows, FetchPlan.MAX_BYTES);
  }

  public long maxBytes() {
    return maxBytes;
  }

  /** The estimated size of a row. */
  public long rowBytes() {
    return rowBytes;
  }

  public int rows() {
    return rows;
  }

  /** Starts again from one row, after a request that may have failed for its size. */
  public void shrinkToOneRow() {
    rows = 1;
  }

  /** Takes note of some rows, and of their size together. */
  public void recordSizes(int count, long bytes) {
    if (count > 0) {
      rowBytes = Math.max(1, Math.max(bytes / count, rowBytes / 2));
      long grown = Math.min(maxRows, rows + 8L * count);
      rows = (int) Math.max(1, Math.min(grown, maxBytes / rowBytes));
    }
  }
}
