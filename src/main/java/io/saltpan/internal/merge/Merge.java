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
 * <p>This is a loser tree over offset-value codes (see {@link Code}). Feeding reads each key once,
 * to code it relative to the row before it in its lane. Each node holds the loser of its match as
 * one {@code long}: its code relative to the row that beat it, and its lane. All the losers on the
 * winner's path lost to the winner, and the next row of that lane is coded against it too. They
 * thus share a base, and replaying the path takes a minimum and a maximum per level, with no branch
 * to mispredict and no row to touch. Only equal codes go back to the keys, and the loser leaves
 * with a finer code, so a shared prefix is not compared again at every level.
 */
public final class Merge {
  private static final int MAX_LANES = 1 << Code.LANE_BITS;
  private static final int LANE_MASK = MAX_LANES - 1;
  private static final Row[] NO_ROWS = {};
  private static final long[] NO_CODES = {};

  private final RowOrder order;
  private final Lane[] lanes;

  /** Node n has children 2n and 2n + 1. The leaves are implied: lane i is at length + i. */
  private final long[] losers;

  private long winner;

  /** The lowest starved lane, or -1. Once the tree is built, no more than one is starved. */
  private int starved;

  /**
   * The row whose polling starved its lane: the base for the next. Null until the tree is built.
   */
  private @Nullable Row base;

  private int polledLane = -1;

  /** Starts a merge of 1 to 16,384 lanes, all starved. */
  public Merge(RowOrder order, int lanes) {
    if (lanes < 1 || lanes > MAX_LANES) {
      throw new IllegalArgumentException("a merge takes 1 to " + MAX_LANES + " lanes: " + lanes);
    }
    this.order = order;
    this.lanes = new Lane[lanes];
    Arrays.setAll(this.lanes, i -> new Lane());
    // A power of two gives every path one length, so the end of a replay is predictable.
    this.losers = new long[Integer.highestOneBit(2 * lanes - 1)];
  }

  /**
   * Gives a starved lane its next rows, in order. With none, it stays starved unless {@code last}
   * says that nothing follows. The list is not kept.
   *
   * @throws IllegalStateException if the lane is not starved
   */
  public void feed(int lane, List<Row> rows, boolean last) {
    Lane fed = lanes[lane];
    if (!fed.starved()) {
      throw new IllegalStateException("lane " + lane + " is not starved");
    }
    if (!rows.isEmpty()) {
      Row[] batch = rows.toArray(NO_ROWS);
      long[] codes = new long[batch.length];
      codes[0] = base == null ? Code.UNKNOWN : order.difference(base, batch[0], 0);
      order.encode(batch, codes);
      fed.hold(batch, codes);
    }
    fed.last = last;
    if (fed.starved()) {
      return;
    }
    if (base != null) {
      starved = -1;
      replay(lane, fed.code());
      return;
    }
    while (starved < lanes.length && !lanes[starved].starved()) {
      starved++;
    }
    if (starved == lanes.length) {
      starved = -1;
      winner = build(1);
    }
  }

  /** A lane that is unfinished and has no row waiting, or -1. */
  public int starved() {
    return starved;
  }

  /** Takes the next row; null if a lane is starved or all are finished. */
  public @Nullable Row poll() {
    if (starved >= 0 || winner >= Code.END) {
      return null;
    }
    int index = (int) winner & LANE_MASK;
    Lane lane = lanes[index];
    Row row = lane.take();
    polledLane = index;
    if (lane.starved()) {
      starved = index;
      base = row;
    } else {
      replay(index, lane.code());
    }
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

  /** Plays the first matches below a node, and returns their winner. */
  private long build(int node) {
    if (node >= losers.length) {
      int lane = node - losers.length;
      return (lane < lanes.length ? lanes[lane].code() : Code.END) | lane;
    }
    losers[node] = build(2 * node);
    return play(node, build(2 * node + 1));
  }

  /** Sends the successor of the last winner up from its leaf. */
  private void replay(int lane, long code) {
    long rising = code | lane;
    for (int node = (losers.length + lane) >>> 1; node > 0; node >>>= 1) {
      rising = play(node, rising);
    }
    winner = rising;
  }

  /** Leaves the loser of a match at its node, and returns the winner. */
  private long play(int node, long rising) {
    long held = losers[node];
    if ((held ^ rising) <= LANE_MASK) {
      return breakTie(node, Math.min(held, rising), Math.max(held, rising));
    }
    // Arithmetic, because the JIT may compile Math.min on longs to a branch, and this is a toss-up.
    long gap = held - rising;
    long swap = gap & (gap >> 63);
    losers[node] = held - swap;
    return rising + swap;
  }

  private long breakTie(int node, long low, long high) {
    int lowLane = (int) low & LANE_MASK;
    int highLane = (int) high & LANE_MASK;
    long code = low - lowLane;
    if (code == Code.EQUAL || code == Code.END) {
      losers[node] = high;
      return low;
    }
    long difference =
        order.difference(lanes[lowLane].head(), lanes[highLane].head(), Code.place(code));
    long swap = (low ^ high) & (difference >> 63);
    losers[node] = Math.abs(difference) | (highLane ^ swap);
    return low ^ swap;
  }

  /** What is left of a lane's current batch. */
  private static final class Lane {
    private Row[] rows = NO_ROWS;
    private long[] codes = NO_CODES;
    private int next;
    boolean last;

    void hold(Row[] rows, long[] codes) {
      this.rows = rows;
      this.codes = codes;
      this.next = 0;
    }

    int waiting() {
      return rows.length - next;
    }

    boolean starved() {
      return waiting() == 0 && !last;
    }

    Row head() {
      return rows[next];
    }

    long code() {
      return waiting() == 0 ? Code.END : codes[next];
    }

    Row take() {
      Row row = rows[next++];
      if (waiting() == 0) {
        hold(NO_ROWS, NO_CODES);
      }
      return row;
    }
  }
}
