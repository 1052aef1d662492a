package io.saltpan;

import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;

/**
 * An immutable selection of the rows of every key: a whole table, or one <em>split</em> of it. The
 * rows come in no useful order.
 *
 * <p>A scan is not a snapshot. A row that exists from its start to its end comes exactly once, and
 * one that is written or deleted meanwhile at most once. That holds through resizes too, or the
 * scan fails and says to start again.
 *
 * @param <T> the type of a row
 */
public interface Scan<T> {

  /** Reads all the rows in bounded memory, as they are consumed. Closing it stops the fetching. */
  Stream<T> stream();

  /**
   * Divides the rows among {@code n} splits, 1 to 65,536, which any instance can read at any time.
   * Only the splits of one call fit together. They are URL-safe, and may hold key values, encoded
   * but not encrypted.
   */
  List<String> splits(int n);

  /** Like {@link #splits}, without blocking. */
  CompletionStage<List<String>> splitsAsync(int n);

  /**
   * The rows of one of this table's splits, from {@link #splits} or {@link ScanPage#rest}.
   *
   * @throws InvalidCursorException if it is damaged, or belongs to another table
   */
  Scan<T> split(String split);

  /**
   * Reads at most {@code k} rows, 1 to 100,000, and gives a split for the others. A page ends early
   * once it holds about 16 MiB, or a sixteenth of the heap if that is less.
   */
  ScanPage<T> first(int k);

  /** Like {@link #first}, without blocking. */
  CompletionStage<ScanPage<T>> firstAsync(int k);
}
