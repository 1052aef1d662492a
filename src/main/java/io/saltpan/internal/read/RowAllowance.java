package io.saltpan.internal.read;

/**
 * Estimates how many rows a stream or a job may hold in memory. The server pages by rows and not by
 * bytes, so this starts small, and grows as far as the size of the rows seen allows.
 */
public final class RowAllowance {
  private static final long MAX_BYTES = 16 * 1024 * 1024;
  private static final int FIRST_ROWS = 128;
  private static final int MAX_ROWS = 16_384;

  private int rows = FIRST_ROWS;
  private long rowBytes = 1;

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
      long grown = Math.min(MAX_ROWS, rows + 8L * count);
      rows = (int) Math.max(1, Math.min(grown, MAX_BYTES / rowBytes));
    }
  }
}
