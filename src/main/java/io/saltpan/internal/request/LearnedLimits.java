package io.saltpan.internal.request;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * How large one table's reads may be, as far as the server's refusals have shown. A limit is
 * forgotten after some minutes, since an operator can relax a guardrail on a running node.
 */
final class LearnedLimits {
  static final Duration REMEMBERED_FOR = Duration.ofMinutes(5);
  private static final int MIN_PAGES_BEFORE_RAISE = 4;
  private static final int MAX_PAGES_BEFORE_RAISE = 256;

  /** The buckets in an {@code IN} on the partition key. */
  final LearnedLimit bucketsPerList = new LearnedLimit();

  /** The values in an {@code IN} on clustering columns. */
  final LearnedLimit valuesPerList = new LearnedLimit();

  /** The rows of a page, under the guardrail on the page size. */
  final LearnedLimit pageSize = new LearnedLimit();

  /** The rows of a page, under the thresholds on a read's bytes. */
  private final LearnedLimit fittingRows = new LearnedLimit();

  private final LongSupplier nanoTime;

  // Guarded by this.
  private int fullPages;
  private int pagesBeforeRaise = MIN_PAGES_BEFORE_RAISE;
  private boolean justRaised;

  LearnedLimits(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
  }

  int rowsPerPage() {
    return Math.min(pageSize.get(), fittingRows.get());
  }

  /** Notes a page size that was served after a larger one had too many bytes. */
  synchronized void fitted(int rows) {
    if (rows < fittingRows.get()) {
      pagesBeforeRaise =
          justRaised ? Math.min(2 * pagesBeforeRaise, MAX_PAGES_BEFORE_RAISE) : pagesBeforeRaise;
      setFittingRows(rows, false);
    }
  }

  /**
   * Notes a full page. After some that {@link #fittingRows} cut short, that limit is doubled, since
   * one key's wide rows must not slow the reads of all other keys. Each time that this proves too
   * much, the next try comes later.
   */
  void filled(int rows) {
    if (rows != fittingRows.get()) {
      return;
    }
    synchronized (this) {
      if (rows == fittingRows.get() && ++fullPages >= pagesBeforeRaise) {
        pagesBeforeRaise = justRaised ? MIN_PAGES_BEFORE_RAISE : pagesBeforeRaise;
        setFittingRows(2 * rows, true);
      }
    }
  }

  private void setFittingRows(int rows, boolean raised) {
    fittingRows.set(rows);
    justRaised = raised;
    fullPages = 0;
  }

  /** One limit, which is {@link Integer#MAX_VALUE} while none is known. */
  final class LearnedLimit {
    private volatile long since;
    private volatile int most = Integer.MAX_VALUE;

    int get() {
      int known = most;
      return known == Integer.MAX_VALUE || nanoTime.getAsLong() - since > REMEMBERED_FOR.toNanos()
          ? Integer.MAX_VALUE
          : known;
    }

    /** Lowers the limit to half of a size that the server refused, which is at least two. */
    synchronized void refused(int size) {
      set(Math.min(get(), halfOf(size)));
    }

    private synchronized void set(int limit) {
      since = nanoTime.getAsLong();
      most = limit;
    }
  }

  static int halfOf(int size) {
    return size - size / 2;
  }
}
