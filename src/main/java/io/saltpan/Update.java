package io.saltpan;

import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * An immutable change to some columns of one row, which leaves the others alone. Like a put, it
 * creates the row if there is none, and is safe to repeat.
 *
 * <pre>{@code
 * inbox.update(user, at, id).set("seen", true).add("reactions", Set.of("like")).run();
 * }</pre>
 *
 * <p>{@link #runIfExists} and {@link #runIf} are lightweight transactions, which Saltpan never
 * repeats. If one fails with {@link SaltpanException#mayHaveBeenApplied}, its outcome is unknown.
 */
public interface Update {
  /**
   * Replaces a column's value. A null clears it. Values are copied as they are given, here and
   * below, except that one for a column or a UDT's field that was added moments ago is read when
   * the update runs.
   */
  Update set(String column, @Nullable Object value);

  /** Adds elements to a set that is not frozen. */
  Update add(String column, Collection<?> elements);

  /** Puts entries in a map that is not frozen. Of two values for one key, the later wins. */
  Update add(String column, Map<?, ?> entries);

  /** Removes elements from a set, or keys from a map. It wins over an add in the same update. */
  Update remove(String column, Collection<?> elements);

  /** Writes the update. */
  void run();

  /** Like {@link #run}, without blocking. */
  CompletionStage<Void> runAsync();

  /**
   * Writes the update if the row exists, and says whether it did.
   *
   * @throws RowMovingException while a resize moves the row
   */
  boolean runIfExists();

  /** Like {@link #runIfExists}, without blocking. */
  CompletionStage<Boolean> runIfExistsAsync();

  /**
   * Writes the update if a column has a value, and says whether it did. As in CQL, a null also
   * matches where there is no row.
   *
   * @throws RowMovingException while a resize moves the row
   */
  boolean runIf(String column, @Nullable Object value);

  /** Like {@link #runIf}, without blocking. */
  CompletionStage<Boolean> runIfAsync(String column, @Nullable Object value);
}
