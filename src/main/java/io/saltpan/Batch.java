package io.saltpan;

import java.util.concurrent.CompletionStage;

/**
 * An immutable logged batch: puts, updates and deletes across tables and keys that all take effect
 * eventually, or not at all. A reader may see some before others. Of two changes to one row, the
 * later wins.
 *
 * <p>A batch holds at most 100 changes and 40 KiB.
 */
public interface Batch {

  /** Adds a put, with the TTL and null handling of {@code table}. */
  <T> Batch put(BucketedTable<T> table, T row);

  /** Adds an update, with the TTL of its table. */
  Batch update(Update update);

  /** Adds a delete. */
  Batch delete(BucketedTable<?> table, Object... primaryKey);

  /**
   * Overrides the tables' options. This is needed where they differ in timestamp, consistency level
   * or execution profile, since a batch has one of each.
   */
  Batch with(CallOptions options);

  /** Writes the batch. */
  void run();

  /** Like {@link #run}, without blocking. */
  CompletionStage<Void> runAsync();
}
