package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Learns from guardrail errors how large a table's requests may be, and shrinks a refused read to
 * fit. A limit is forgotten after some minutes, since an operator can relax a guardrail on a
 * running node.
 */
final class LearnedLimits {
  static final Duration REMEMBERED_FOR = Duration.ofMinutes(5);
  private static final int MIN_PAGES_BEFORE_RAISE = 4;
  private static final int MAX_PAGES_BEFORE_RAISE = 256;

  /** The buckets in an {@code IN} on the partition key. */
  final LearnedLimit bucketsPerList = new LearnedLimit();

  /** The values in an {@code IN} on clustering columns, or on the period column. */
  final LearnedLimit valuesPerList = new LearnedLimit();

  /** The rows of a page, under the guardrail on the page size. */
  final LearnedLimit pageSize = new LearnedLimit();

  /** The rows of a page, under the thresholds on a read's bytes. */
  private final LearnedLimit fittingRows = new LearnedLimit();

  /** The puts in a combined request. At one, they go singly. */
  final LearnedLimit putsPerRequest = new LearnedLimit();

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
   * Records a full page. After several pages that {@link #fittingRows} cut short, that limit is
   * doubled, since one key's wide rows must not slow the reads of all other keys. Each time that
   * the server refuses the doubled size, the next doubling comes later.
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

  /**
   * Keeps one query's attempts within the limits, and lowers those when a guardrail refuses it.
   * Only the current attempt uses it.
   */
  final class ReadSizing {
    private final Request.Select select;
    private int rows;
    private boolean hadTooManyBytes;

    ReadSizing(Request.Select select) {
      this.select = select;
      this.rows = select.pageSize();
    }

    /** The page size for the next attempt. */
    int nextPageSize() {
      rows = Math.min(rows, rowsPerPage());
      return rows;
    }

    /** Whether to send the query again, for fewer rows. All readers allow for short pages. */
    boolean shortenPage(String guardrail) {
      if (rows <= 1
          || !(guardrail.equals(Guardrail.PAGE_SIZE) || guardrail.equals(Guardrail.READ_SIZE))) {
        return false;
      }
      if (guardrail.equals(Guardrail.PAGE_SIZE)) {
        pageSize.refused(rows);
      } else {
        // The limit is lowered only once a page fits: one huge row says nothing of the others.
        hadTooManyBytes = true;
      }
      rows = halfOf(rows);
      return true;
    }

    /** Whether the caller is to plan its requests again, since only it can divide an {@code IN}. */
    boolean shortenList(String guardrail) {
      if (select.listLength() <= 1
          || !(guardrail.equals(Guardrail.PARTITION_KEYS)
              || guardrail.equals(Guardrail.IN_PRODUCT))) {
        return false;
      }
      boolean ofBuckets = select.buckets().size() > 1;
      (ofBuckets ? bucketsPerList : valuesPerList).refused(select.listLength());
      return true;
    }

    void answered(AsyncResultSet page) {
      if (hadTooManyBytes) {
        fitted(rows);
      } else if (page.hasMorePages()) {
        filled(rows);
      }
    }
  }

  private static int halfOf(int size) {
    return size - size / 2;
  }
}
