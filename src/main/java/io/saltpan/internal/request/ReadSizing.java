package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;

/**
 * Keeps one query's attempts within its table's {@link LearnedLimits}, and lowers those when a
 * guardrail refuses it. Only the current attempt uses it.
 */
final class ReadSizing {

  /** What can be done about a refusal. */
  enum Remedy {
    /** Send the query again, for fewer rows. Whoever reads a page expects that it may be short. */
    SHORTER_PAGE,
    /** Have the caller plan its requests again, since only it can divide an {@code IN}. */
    SHORTER_LIST,
    NONE
  }

  private final Request.Select select;
  private final LearnedLimits limits;
  private int pageSize;
  private boolean hadTooManyBytes;

  ReadSizing(Request.Select select, LearnedLimits limits) {
    this.select = select;
    this.limits = limits;
    this.pageSize = select.pageSize();
  }

  /** The page size for the next attempt. */
  int nextPageSize() {
    pageSize = Math.min(pageSize, limits.rowsPerPage());
    return pageSize;
  }

  Remedy refusedBy(String guardrail) {
    return switch (guardrail) {
      case Guardrail.PAGE_SIZE, Guardrail.READ_SIZE -> shortenPage(guardrail);
      case Guardrail.PARTITION_KEYS, Guardrail.IN_PRODUCT -> shortenList();
      default -> Remedy.NONE;
    };
  }

  private Remedy shortenPage(String guardrail) {
    if (pageSize <= 1) {
      return Remedy.NONE;
    }
    if (guardrail.equals(Guardrail.PAGE_SIZE)) {
      limits.pageSize.refused(pageSize);
    } else {
      // The table learns only from a page that fits. A row that fits no page says nothing of
      // others.
      hadTooManyBytes = true;
    }
    pageSize = LearnedLimits.halfOf(pageSize);
    return Remedy.SHORTER_PAGE;
  }

  private Remedy shortenList() {
    if (select.listLength() <= 1) {
      return Remedy.NONE;
    }
    boolean ofBuckets = select instanceof Request.ReadGroup;
    (ofBuckets ? limits.bucketsPerList : limits.valuesPerList).refused(select.listLength());
    return Remedy.SHORTER_LIST;
  }

  void answered(AsyncResultSet page) {
    if (hadTooManyBytes) {
      limits.fitted(pageSize);
    } else if (page.hasMorePages()) {
      limits.filled(pageSize);
    }
  }
}
