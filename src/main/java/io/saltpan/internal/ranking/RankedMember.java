package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.read.CursorPosition;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A member that has a score, with its row in the user's table.
 *
 * @param position the clustering key that its entry would have under an exact ceiling
 */
record RankedMember(Member member, List<ByteBuffer> position, Row row) {

  ByteBuffer score() {
    return RankingSideTable.ceiling(position).value();
  }

  CursorPosition gapAbove() {
    return new CursorPosition(position, 0, 0, /* past= */ false);
  }

  CursorPosition gapBelow() {
    return new CursorPosition(position, 0, 0, /* past= */ true);
  }
}
