package io.saltpan.internal.ranking;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Lifetime;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.codec.digest.MurmurHash3;

/**
 * Writes <em>marks</em>: cells in the side table that record the tombstones of the user's table,
 * which CQL cannot read. A resize replays them, so that an older put which arrives late cannot
 * bring a value back. They are a stored format: see docs/formats.md.
 *
 * <p>A delete marks the whole member, in its state row. A put says nothing about columns that it
 * does not write, so it marks each column that it clears or gives a TTL in a separate row, whose
 * <em>slot</em> number stands for the column.
 */
final class TombstoneMarks {
  /** The slot that stands for the row's marker, which keeps a row alive that has no cells. */
  static final int ROW_MARKER = 0;

  /** Stands in for a slot in the mark of a whole member. It is never stored. */
  static final int WHOLE_MEMBER = -1;

  /**
   * A new member's first adds get timestamps of up to three hours ago, and must know of any delete
   * since.
   */
  static final int MIN_DELETE_SECONDS = 4 * 3600;

  /** A float holds every whole number up to here. */
  private static final int MAX_SLOT = (1 << 24) - 1;

  private final RankingSideTable side;
  private final int maxSlot;

  TombstoneMarks(RankingSideTable side, Column score) {
    this.side = side;
    this.maxSlot =
        IntegerValues.isInteger(score.type())
            ? (int) Math.min(MAX_SLOT, IntegerValues.max(score.type()))
            : MAX_SLOT;
  }

  /** The number that stands for a column in its marks. */
  int slotOf(Column column) {
    return 1
        + Integer.remainderUnsigned(MurmurHash3.hash32x86(column.name().getBytes(UTF_8)), maxSlot);
  }

  /** The marks to write with a put. */
  List<LazyStatement.WithValues> of(
      Change.Put put, Member member, long timestamp, int ttl, Layout layout) {
    if (!side.main.isResizable()) {
      return List.of();
    }
    List<LazyStatement.WithValues> marks = new ArrayList<>();
    int set = 0;
    for (int i = 0; i < put.values().size(); i++) {
      if (!Unset.is(put.values().get(i))) {
        set++;
        if (ttl > 0 || put.clears(i)) {
          marks.add(side.mark(member, slotOf(put.columns().list().get(i)), timestamp, lifeOf(ttl)));
        }
      }
    }
    // A resize by an instance of format 1 reads only the marks of whole members.
    if (!marks.isEmpty()
        && layout.format() == Layout.Format.FIRST
        && set == side.main.currentSchema().regular().size()) {
      marks.add(side.mark(member, WHOLE_MEMBER, timestamp - 1, lifeOf(ttl)));
    }
    if (ttl > 0) {
      marks.add(side.mark(member, ROW_MARKER, timestamp, lifeOf(ttl)));
    }
    return marks;
  }

  /** The TTL of a deleted member's state. */
  int lifeOfDelete() {
    return lifeOf(Math.max(0, MIN_DELETE_SECONDS - side.main.currentSchema().gcGraceSeconds()));
  }

  /** A mark lasts as long as the tombstones of cells that die after {@code ttl}. */
  private int lifeOf(int ttl) {
    return Lifetime.longer(ttl, 1L + side.main.currentSchema().gcGraceSeconds());
  }
}
