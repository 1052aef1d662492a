package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Merges lanes of sorted rows that arrive in batches. Equal keys come out lowest lane first. Not
 * thread-safe.
 *
 * <p>A row comes out only while every unfinished lane has one waiting, so a caller feeds each
 * {@link #starved} lane, polls until it gets null, and repeats while a lane is starved.
 *
 * <p>Feeding reads the raw keys and sums each up in a number, its {@linkplain KeyCoder code},
 * relative to the row before it in its lane. Polling then works on those numbers, in a {@link
 * LoserTree}. A code depends on no other lane, so feeding one again leaves the rest as they are.
 */
public final class Merge {
  private final KeyCoder coder;
  private final CodedRows[] lanes;

  /** Null until every lane has been fed. */
  private @Nullable LoserTree tree;

  /** The lowest starved lane, or -1. Once there is a tree, no more than one is starved. */
  private int starved;

  /** The row whose polling starved its lane: the base for that lane's next row. */
  private @Nullable Row base;

  private int polledLane = -1;

  /** Starts a merge of 1 to 16,384 lanes, all starved. */
  public Merge(RowOrder order, int lanes) {
    if (lanes < 1 || lanes > LoserTree.MAX_LANES) {
      throw new IllegalArgumentException(
          "a merge takes 1 to " + LoserTree.MAX_LANES + " lanes, not " + lanes);
    }
    this.coder = order.coder();
    this.lanes = new CodedRows[lanes];
    Arrays.fill(this.lanes, CodedRows.empty(false));
  }

  /**
   * Gives a starved lane its next rows, which must be in order. With none, it stays starved unless
   * {@code last} says that nothing follows. The list is not kept.
   *
   * @throws IllegalStateException if the lane is not starved
   */
  public void feed(int lane, List<Row> rows, boolean last) {
    if (!lanes[lane].starved()) {
      throw new IllegalStateException("lane " + lane + " is not starved");
    }
    CodedRows fed = rows.isEmpty() ? CodedRows.empty(last) : coder.encode(base, rows, last);
    lanes[lane] = fed;
    if (fed.starved()) {
      return;
    }
    if (tree != null) {
      starved = -1;
      base = null;
      tree.refill(lane, fed);
      return;
    }
    while (starved < lanes.length && !lanes[starved].starved()) {
      starved++;
    }
    if (starved == lanes.length) {
      starved = -1;
      tree = new LoserTree(coder, lanes);
    }
  }

  /** A lane that is unfinished and has no row waiting, or -1. */
  public int starved() {
    return starved;
  }

  /** Takes the next row; null if a lane is starved or all are finished. */
  public @Nullable Row poll() {
    LoserTree tree = this.tree;
    if (tree == null || starved >= 0 || tree.finished()) {
      return null;
    }
    int lane = tree.winner();
    polledLane = lane;
    CodedRows batch = lanes[lane];
    Row row = batch.take();
    if (batch.waiting() == 0) {
      lanes[lane] = CodedRows.empty(batch.last);
      if (!batch.last) {
        starved = lane;
        base = row;
        return row;
      }
    }
    tree.replay(lane, batch);
    return row;
  }

  /** The lane of the row last polled, or -1 before the first. */
  public int lane() {
    return polledLane;
  }

  /** How many rows a lane was fed that have not been polled. */
  public int waiting(int lane) {
    return lanes[lane].waiting();
  }

  /** A lane's first waiting row, or null if it has none. */
  public @Nullable Row peek(int lane) {
    return waiting(lane) == 0 ? null : lanes[lane].head();
  }
}
