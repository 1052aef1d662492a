package io.saltpan.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.Page;
import io.saltpan.Query;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Checks that each way of reading a query gives the expected rows. */
public final class Paging {
  private Paging() {}

  /** Pages forward, then back from the last page, and streams and counts. */
  public static <T> void assertReads(Query<T> query, int size, List<T> expected) {
    Page<T> page = assertPages(query, size, expected);
    int start = expected.size() - page.items().size();
    if (start > 0) {
      Query<T> before = query.before(page.previousCursor().orElseThrow());
      assertStreams(before, expected.subList(0, start));
      assertStreams(
          query.after(page.previousCursor().orElseThrow()),
          expected.subList(start, expected.size()));
    }
    // Another size, so that the way back cuts between other rows.
    for (int end = start; end > 0; end = start) {
      start = Math.max(0, end - size - 1);
      page = query.before(page.previousCursor().orElseThrow()).first(size + 1);
      assertThat(page.items()).as("back from row %d", end).isEqualTo(expected.subList(start, end));
      assertThat(page.previousCursor().isPresent())
          .as("rows before %d", start)
          .isEqualTo(start > 0);
      assertThat(page.nextCursor()).as("rows from %d", end).isPresent();
      if (start == 0) {
        assertThat(query.after(page.nextCursor().orElseThrow()).first(1).items())
            .as("forward again from row %d", end)
            .containsExactly(expected.get(end));
      }
    }
    assertStreams(query, expected);
  }

  /** As {@link #assertReads}, for the query and for its reverse. */
  public static <T> void assertReadsBothWays(Query<T> query, int size, List<T> expected) {
    assertReads(query, size, expected);
    assertReads(query.reversed(), size, reversed(expected));
  }

  /** Pages forward, and returns the last page. */
  public static <T> Page<T> assertPages(Query<T> query, int size, List<T> expected) {
    Page<T> page = query.firstAsync(size).toCompletableFuture().join();
    assertThat(page.previousCursor()).isEmpty();
    for (int start = 0; ; start += size) {
      int end = Math.min(expected.size(), start + size);
      assertThat(page.items()).as("from row %d", start).isEqualTo(expected.subList(start, end));
      assertThat(page.nextCursor().isPresent())
          .as("rows from %d", end)
          .isEqualTo(end < expected.size());
      if (end == expected.size()) {
        return page;
      }
      page = query.after(page.nextCursor().orElseThrow()).first(size);
    }
  }

  private static <T> void assertStreams(Query<T> query, List<T> expected) {
    try (Stream<T> rows = query.stream()) {
      assertThat(rows.toList()).as("the stream").isEqualTo(expected);
    }
    assertThat(query.count()).as("the count").isEqualTo(expected.size());
  }

  public static <T> List<T> reversed(List<T> rows) {
    List<T> reversed = new ArrayList<>(rows);
    Collections.reverse(reversed);
    return reversed;
  }
}
