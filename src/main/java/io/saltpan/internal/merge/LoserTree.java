package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;

/**
 * A tournament tree that finds the input of a {@link Merge} whose next row comes first.
 *
 * <p>Each node holds the loser of its match as one {@code long}: its {@linkplain KeyCoder code}
 * relative to the row that beat it, and its input. All the nodes on the winner's path lost to the
 * winner, and the next row of that input is coded against it too. They thus share a base, and
 * replaying the path takes a minimum and a maximum per level, with no branch to mispredict and no
 * row to touch. Only equal codes go back to the keys, and the loser leaves with a finer code, so a
 * shared prefix is not compared again at every level.
 */
final class LoserTree {
  static final int MAX_INPUTS = 1 << KeyCoder.INPUT_BITS;
  private static final int INPUT_MASK = MAX_INPUTS - 1;

  private final KeyCoder coder;
  private final CodedRows[] inputs;

  /**
   * Node n has children 2n and 2n + 1, and input i has leaf {@code leaves + i}. A leaf holds the
   * row behind its input's head, ready to rise: each poll waits on the last, and fetching that code
   * from the batch would put three more loads on that chain.
   */
  private final long[] nodes;

  /** The tail of the code in each node, if the order has tails. */
  private final long[] tails;

  private final boolean tailed;
  private final int leaves;
  private long winner;

  /** Plays the first round. Every input must have a head or be finished. */
  LoserTree(KeyCoder coder, CodedRows[] inputs) {
    this.coder = coder;
    this.inputs = inputs;
    this.tailed = coder.tailed;
    // A power of two gives every path one length, so the end of a replay is predictable.
    this.leaves = Integer.highestOneBit(2 * inputs.length - 1);
    this.nodes = new long[2 * leaves];
    this.tails = new long[tailed ? nodes.length : 0];
    this.winner = build(1);
  }

  boolean finished() {
    return winner >= KeyCoder.END;
  }

  int winner() {
    return input(winner);
  }

  /** Finds the next winner, once the last one's input has been fed again. */
  void refill(int input, CodedRows batch) {
    stage(input, batch, 0);
    replay(input, batch);
  }

  /** Finds the next winner, once the last one has been taken from its batch. */
  void replay(int input, CodedRows batch) {
    int leaf = leaves + input;
    winner = tailed ? rise(leaf >>> 1, nodes[leaf], tails[leaf]) : rise(leaf >>> 1, nodes[leaf]);
    stage(input, batch, 1);
  }

  private void stage(int input, CodedRows batch, int ahead) {
    nodes[leaves + input] = batch.code(ahead) | input;
    if (tailed) {
      tails[leaves + input] = batch.tail(ahead);
    }
  }

  /** Plays the matches from a node to the root, and returns the winner. */
  private long rise(int node, long rising) {
    long[] nodes = this.nodes;
    for (; node > 0; node >>>= 1) {
      long held = nodes[node];
      if ((held ^ rising) <= INPUT_MASK) {
        // Leaving the loop keeps calls out of it, and so its variables in registers.
        return rise(node >>> 1, breakTie(node, held, rising));
      }
      // Not Math.min, whose shared profile can make the JIT compile a branch.
      long least = held < rising ? held : rising;
      nodes[node] = held ^ rising ^ least;
      rising = least;
    }
    return rising;
  }

  /** The same, with each code and its tail taken as one wide number. */
  private long rise(int node, long rising, long tail) {
    long[] nodes = this.nodes;
    long[] tails = this.tails;
    for (; node > 0; node >>>= 1) {
      long held = nodes[node];
      long heldTail = tails[node];
      if (((held ^ rising) >>> KeyCoder.INPUT_BITS | (heldTail ^ tail)) == 0) {
        return rise(node >>> 1, breakTie(node, held, rising), tail);
      }
      long borrow = (heldTail - tail) >> 63;
      long heldWins = ((held | INPUT_MASK) - (rising | INPUT_MASK) + borrow) >> 63;
      long swap = (held ^ rising) & heldWins;
      long swapTail = (heldTail ^ tail) & heldWins;
      nodes[node] = held ^ swap;
      tails[node] = heldTail ^ swapTail;
      rising ^= swap;
      tail ^= swapTail;
    }
    return rising;
  }

  /** Plays the matches below a node, and returns their winner. */
  private long build(int node) {
    if (node >= leaves) {
      int input = node - leaves;
      CodedRows batch = input < inputs.length ? inputs[input] : CodedRows.empty(true);
      stage(input, batch, 1);
      return batch.code(0) | input;
    }
    long left = build(2 * node);
    long right = build(2 * node + 1);
    // No row has a base yet, so these all tie, unless one side is finished.
    if ((left ^ right) <= INPUT_MASK) {
      return breakTie(node, left, right);
    }
    nodes[node] = Math.max(left, right);
    return Math.min(left, right);
  }

  /** Leaves the loser at the node, coded against the winner, and returns the winner as it came. */
  private long breakTie(int node, long a, long b) {
    long code = a & ~INPUT_MASK;
    int low = Math.min(input(a), input(b));
    int high = Math.max(input(a), input(b));
    if (code == KeyCoder.EQUAL || code == KeyCoder.END) {
      nodes[node] = code | high;
      return code | low;
    }
    long difference =
        coder.difference(inputs[low].head(), inputs[high].head(), KeyCoder.place(code));
    int swap = (low ^ high) & (int) (difference >> 63);
    long finer = Math.abs(difference);
    nodes[node] = finer | (high ^ swap);
    if (tailed) {
      Row loser = inputs[high ^ swap].head();
      tails[node] = coder.tail(loser, finer);
    }
    return code | (low ^ swap);
  }

  private static int input(long entry) {
    return (int) entry & INPUT_MASK;
  }
}
