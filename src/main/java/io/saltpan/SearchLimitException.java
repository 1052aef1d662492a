package io.saltpan;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A read has searched as many empty partitions as {@link Saltpan.Builder#maxEmptyPartitions}
 * allows, and has not come to its end. It holds what was found, and a cursor to go on from.
 *
 * <p>The rows and the cursor hold row values, so they are in neither the message nor the serial
 * form.
 */
public final class SearchLimitException extends SaltpanException {
  private final transient @Nullable List<?> rows;
  private final transient @Nullable String cursor;
  private final long rowCount;

  /** A failure after {@code rowCount} rows, of which it holds {@code rows}. */
  public SearchLimitException(String message, List<?> rows, long rowCount, String cursor) {
    super(message);
    this.rows = List.copyOf(rows);
    this.rowCount = rowCount;
    this.cursor = cursor;
  }

  /**
   * The rows that {@link Query#first} had found, in the query's order. A stream has already given
   * out its rows and a count keeps none, so for those the list is empty.
   *
   * @throws ClassCastException if they are not of this type
   * @throws IllegalStateException if the exception was deserialized
   */
  public <T> List<T> rows(Class<T> type) {
    return present(rows).stream().map(type::cast).toList();
  }

  /** How many rows the page had found, the stream had given out, or the count had reached. */
  public long rowCount() {
    return rowCount;
  }

  /**
   * Where to go on: pass it to {@link Query#before} if the query had {@code before}, and otherwise
   * to {@link Query#after}. The same call then reads the rest, without searching a period again, so
   * it does not see a row that is written to one of those afterwards.
   *
   * @throws IllegalStateException if the exception was deserialized
   */
  public String cursor() {
    return present(cursor);
  }

  private static <V> V present(@Nullable V value) {
    if (value == null) {
      throw new IllegalStateException(
          "A SearchLimitException loses its rows and its cursor when it is serialized. Take them from the original.");
    }
    return value;
  }
}
