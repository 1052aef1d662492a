package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.read.CursorPosition;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A member that has a score, with its row in the user's table.
 *
 * @param rank the position that its entry would have under an exact ceiling
 */
record RankedMember(Member member, List<ByteBuffer> rank, Row row) {

  ByteBuffer score() {
    return RankingSideTable.ceiling(rank).value();
  }

  CursorPosition gapAbove() {
    return new CursorPosition(rank, 0, 0, /* past= */ false);
  }

  CursorPosition gapBelow() {
    return new CursorPosition(rank, 0, 0, /* past= */ true);
  }
}
