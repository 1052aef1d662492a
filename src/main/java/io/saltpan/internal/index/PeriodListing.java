package io.saltpan.internal.index;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Request;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Pages through the periods that the index lists for one key, in either order. It makes the
 * requests and takes their answers, and sends nothing itself.
 */
public final class PeriodListing {
  private final Deque<Long> fetched = new ArrayDeque<>();
  private Request.@Nullable Select nextPage;
  private long lastFetched = Timeline.PeriodRange.OPEN;

  PeriodListing(IndexTable table, IndexKey key, Timeline.PeriodRange periods, boolean newestFirst) {
    nextPage =
        periods.first() > periods.last() ? null : table.selectPeriods(key, periods, newestFirst);
  }

  /** The periods that have been fetched and not yet taken, in order. The caller removes them. */
  public Deque<Long> fetched() {
    return fetched;
  }

  /** Whether only another page can tell which period comes next. */
  public boolean needsPage() {
    return fetched.isEmpty() && nextPage != null;
  }

  public boolean hasMorePages() {
    return nextPage != null;
  }

  public Request nextPage() {
    return requireNonNull(nextPage);
  }

  /** Takes the answer to {@link #nextPage}. */
  public void accept(AsyncResultSet answer) {
    for (Row row : answer.currentPage()) {
      if (row.getLong(0) != lastFetched) {
        lastFetched = row.getLong(0);
        fetched.add(lastFetched);
      }
    }
    nextPage =
        answer.hasMorePages() ? IndexTable.pageAfter(requireNonNull(nextPage), answer) : null;
  }
}
