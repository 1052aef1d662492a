package io.saltpan.ranking;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.Page;
import io.saltpan.Ranking;
import java.util.List;
import java.util.stream.Stream;

/** Checks the ways of reading a key's members against a list of them, best first. */
final class StandingsChecks {
  private StandingsChecks() {}

  /** Pages from the bottom to the top, and checks that each cursor is there when it should be. */
  static <T> void assertPagesBack(Ranking.Standings<T> all, int size, List<T> expected) {
    String cursor = all.first(expected.size() + 1).endCursor().orElseThrow();
    for (int end = expected.size(); end > 0; end -= size) {
      int start = Math.max(0, end - size);
      Page<T> page = all.before(cursor).first(size);
      assertStretch(page, expected, start, end);
      cursor = page.previousCursor().orElse("");
    }
  }

  /**
   * Reads on from both ends of a page, which must be the members from {@code start} to {@code end}.
   */
  static <T> void assertLeadsOn(
      Ranking.Standings<T> all, Page<T> page, List<T> expected, int start, int end) {
    assertStretch(page, expected, start, end);
    if (start > 0) {
      Page<T> above = all.before(page.previousCursor().orElseThrow()).first(2);
      assertStretch(above, expected, Math.max(0, start - 2), start);
    }
    if (end < expected.size()) {
      Page<T> below = all.after(page.nextCursor().orElseThrow()).first(2);
      assertStretch(below, expected, end, Math.min(expected.size(), end + 2));
    }
  }

  static <T> void assertStretch(Page<T> page, List<T> expected, int start, int end) {
    assertThat(page.items()).as("%d to %d", start, end).isEqualTo(expected.subList(start, end));
    assertThat(page.previousCursor().isPresent()).as("some above %d", start).isEqualTo(start > 0);
    assertThat(page.nextCursor().isPresent())
        .as("some from %d", end)
        .isEqualTo(end < expected.size());
  }

  static <T> void assertStreamsAndCounts(Ranking.Standings<T> standings, List<T> expected) {
    try (Stream<T> members = standings.stream()) {
      assertThat(members.toList()).as("the stream").isEqualTo(expected);
    }
    assertThat(standings.count()).as("the count").isEqualTo(expected.size());
  }
}
