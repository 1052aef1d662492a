package io.saltpan.internal.ranking;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A member's last score and the headroom of its ceiling, from which the next write finds its entry
 * in the side table and chooses the next ceiling. An outdated state only leaves a stale entry
 * behind.
 *
 * @param moves how often its ceiling has changed since its score last made a large step
 */
record MemberState(ByteBuffer score, int level, int moves) {
  private static final int MOVES_PER_DOUBLING = 8;
  private static final int MAX_MOVES = 64 * MOVES_PER_DOUBLING;

  /** A step of more than this share of the score is no gradual change, so the state starts anew. */
  private static final double JUMP = 1.0 / 8;

  static MemberState first(ByteBuffer score) {
    return new MemberState(score, CeilingGrid.EXACT, 0);
  }

  Ceiling ceiling(CeilingGrid grid) {
    return grid.ceiling(score, level);
  }

  /** Whether another score would keep this ceiling. */
  boolean holds(ByteBuffer other, CeilingGrid grid) {
    return grid.ceiling(other, level).equals(ceiling(grid));
  }

  /** The state of a member that is given a score, and may have had none. */
  static MemberState next(@Nullable MemberState before, ByteBuffer score, CeilingGrid grid) {
    if (before == null) {
      return first(score);
    } else if (before.holds(score, grid)) {
      return new MemberState(score, before.level, before.moves);
    }
    double height = grid.height(score);
    double step = Math.max(Math.abs(height - grid.height(before.score)), Math.ulp(height));
    if (!Double.isFinite(step) || step > JUMP * Math.abs(height)) {
      return first(score);
    }
    int moved = Math.min(before.moves + 1, MAX_MOVES);
    int doublings = moved / MOVES_PER_DOUBLING;
    int newLevel =
        doublings == 0 ? CeilingGrid.EXACT : CeilingGrid.level(height, Math.scalb(step, doublings));
    return new MemberState(score, newLevel, moved);
  }
}
