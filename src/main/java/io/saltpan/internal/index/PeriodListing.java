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
  /** Most reads end within their first few periods. */
  private static final int FIRST_PAGE = 64;

  private static final int MAX_PAGE = 4096;

  private final Deque<Long> fetched = new ArrayDeque<>();
  private Request.@Nullable Select nextPage;
  private long lastFetched = Timeline.PeriodRange.OPEN;

  PeriodListing(IndexTable table, IndexKey key, Timeline.PeriodRange periods, boolean newestFirst) {
    nextPage =
        periods.first() > periods.last()
            ? null
            : table.selectPeriods(key, periods, newestFirst, FIRST_PAGE);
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
    Request.Select asked = requireNonNull(nextPage);
    nextPage =
        answer.hasMorePages()
            ? asked.after(answer, Math.min(MAX_PAGE, 4 * asked.pageSize()))
            : null;
  }
}
