package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Merges inputs of sorted rows that arrive in batches. Equal keys come out lowest input first. Not
 * thread-safe.
 *
 * <p>A row comes out only while every unfinished input has one waiting. An unfinished input with
 * none is <em>starved</em>. A caller feeds each {@link #starved} input, polls until it gets null,
 * and repeats while an input is starved.
 *
 * <p>Feeding reads the raw keys and sums each up in a number, its {@linkplain KeyCoder code},
 * relative to the row before it in its input. Polling then works on those numbers, in a {@link
 * LoserTree}. A code depends on no other input, so feeding one again leaves the rest as they are.
 */
public final class Merge {
  private final KeyCoder coder;
  private final CodedRows[] inputs;

  /** Null until every input has been fed. */
  private @Nullable LoserTree tree;

  /** The lowest starved input, or -1. Once there is a tree, no more than one is starved. */
  private int starved;

  /** The row whose polling starved its input: the base for that input's next row. */
  private @Nullable Row base;

  private int polledInput = -1;

  /** Starts a merge of 1 to 16,384 inputs, all starved. */
  public Merge(RowOrder order, int inputs) {
    if (inputs < 1 || inputs > LoserTree.MAX_INPUTS) {
      throw new IllegalArgumentException(
          "a merge takes 1 to " + LoserTree.MAX_INPUTS + " inputs, not " + inputs);
    }
    this.coder = order.coder;
    this.inputs = new CodedRows[inputs];
    Arrays.fill(this.inputs, CodedRows.empty(false));
  }

  /**
   * Gives a starved input its next rows, which must be in order. With none, it stays starved unless
   * {@code last} says that nothing follows. The list is not kept.
   *
   * @throws IllegalStateException if the input is not starved
   */
  public void feed(int input, List<Row> rows, boolean last) {
    if (!inputs[input].starved()) {
      throw new IllegalStateException("input " + input + " is not starved");
    }
    CodedRows fed = rows.isEmpty() ? CodedRows.empty(last) : coder.encode(base, rows, last);
    inputs[input] = fed;
    if (fed.starved()) {
      return;
    }
    if (tree != null) {
      starved = -1;
      base = null;
      tree.refill(input, fed);
      return;
    }
    while (starved < inputs.length && !inputs[starved].starved()) {
      starved++;
    }
    if (starved == inputs.length) {
      starved = -1;
      tree = new LoserTree(coder, inputs);
    }
  }

  /** An input that is unfinished and has no row waiting, or -1. */
  public int starved() {
    return starved;
  }

  /** Takes the next row; null if an input is starved or all are finished. */
  public @Nullable Row poll() {
    LoserTree tree = this.tree;
    if (tree == null || starved >= 0 || tree.finished()) {
      return null;
    }
    int input = tree.winner();
    polledInput = input;
    CodedRows batch = inputs[input];
    Row row = batch.take();
    if (batch.waiting() == 0) {
      inputs[input] = CodedRows.empty(batch.last);
      if (!batch.last) {
        starved = input;
        base = row;
        return row;
      }
    }
    tree.replay(input, batch);
    return row;
  }

  /** The input of the row last polled, or -1 before the first. */
  public int input() {
    return polledInput;
  }

  /** How many rows an input was fed that have not been polled. */
  public int waiting(int input) {
    return inputs[input].waiting();
  }

  /** An input's first waiting row, or null if it has none. */
  public @Nullable Row peek(int input) {
    return waiting(input) == 0 ? null : inputs[input].head();
  }
}
