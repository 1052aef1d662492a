package io.saltpan.internal.ranking;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a member's last writer left for the next: where its index row is, and how much headroom it
 * has earned. Nothing depends on it being current, except that few rows are left behind.
 *
 * @param moves how often its index row has moved since it last jumped
 */
record MemberState(ByteBuffer score, int level, int moves) {
  private static final int MOVES_PER_DOUBLING = 8;
  private static final int MAX_MOVES = 64 * MOVES_PER_DOUBLING;

  /** A step of more than this share of the score shows no trend that headroom could absorb. */
  private static final double JUMP = 1.0 / 8;

  static MemberState first(ByteBuffer score) {
    return new MemberState(score, CeilingGrid.EXACT, 0);
  }

  Ceiling ceiling(CeilingGrid scale) {
    return scale.ceiling(score, level);
  }

  /** Whether another score would keep this ceiling. */
  boolean holds(ByteBuffer other, CeilingGrid scale) {
    return scale.ceiling(other, level).equals(ceiling(scale));
  }

  /** The state of a member that is given a score, and may have had none. */
  static MemberState next(@Nullable MemberState before, ByteBuffer score, CeilingGrid scale) {
    return before == null ? first(score) : before.next(score, scale);
  }

  private MemberState next(ByteBuffer other, CeilingGrid scale) {
    if (holds(other, scale)) {
      return new MemberState(other, level, moves);
    }
    double height = scale.height(other);
    double step = Math.max(Math.abs(height - scale.height(score)), Math.ulp(height));
    if (!Double.isFinite(step) || step > JUMP * Math.abs(height)) {
      return first(other);
    }
    int moved = Math.min(moves + 1, MAX_MOVES);
    int doublings = moved / MOVES_PER_DOUBLING;
    int earned =
        doublings == 0 ? CeilingGrid.EXACT : CeilingGrid.level(height, Math.scalb(step, doublings));
    return new MemberState(other, earned, moved);
  }
}
