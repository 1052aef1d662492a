package io.saltpan;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;

/**
 * A bucketed table, used as if each key were one partition.
 *
 * <p>Varargs are always one complete key or primary key, in the table's order, without the bucket
 * and period columns.
 *
 * @param <T> the type of a row
 */
public interface BucketedTable<T> {

  /** Writes a row, replacing the columns that it maps: a null clears a value. */
  void put(T row);

  /** Like {@link #put}, without blocking. */
  CompletionStage<Void> putAsync(T row);

  /**
   * Writes any number of rows in bounded memory, in unlogged batches of one partition each. The
   * last of two rows with one primary key wins, unless the options fix the timestamp.
   *
   * @throws PutAllException if a write or the input fails; it says where to resume
   * @throws IllegalArgumentException if a row is refused; exactly the rows before it are written
   */
  void putAll(Iterable<? extends T> rows);

  /** Like {@link #putAll}, without blocking. The input is read on the executor. */
  CompletionStage<Void> putAllAsync(Iterable<? extends T> rows);

  /**
   * Writes a row unless one with its primary key exists, and says whether it did. This is a
   * lightweight transaction, as described at {@link Update}.
   *
   * @throws RowMovingException while a resize moves the row
   */
  boolean putIfAbsent(T row);

  /** Like {@link #putIfAbsent}, without blocking. */
  CompletionStage<Boolean> putIfAbsentAsync(T row);

  /** Starts describing a change to some columns of the row with this primary key. */
  Update update(Object... primaryKey);

  /** Reads the row with this primary key. */
  Optional<T> get(Object... primaryKey);

  /** Like {@link #get}, without blocking. */
  CompletionStage<Optional<T>> getAsync(Object... primaryKey);

  /** Deletes the row with this primary key, if there is one. */
  void delete(Object... primaryKey);

  /** Like {@link #delete}, without blocking. */
  CompletionStage<Void> deleteAsync(Object... primaryKey);

  /** Selects all rows of a key, in clustering order. */
  Query<T> query(Object... key);

  /** Selects the rows of every key. */
  Scan<T> scan();

  /** The table's counts by key and period, its side tables, and any resize under way. Blocks. */
  TableLayout layout();

  /** Says which partition holds the row with this primary key. It does not read the row. */
  RowLocation locate(Object... primaryKey);

  /** As {@link Query#inspect}, for up to a million rows of a key. */
  Inspection inspect(Object... key);

  /**
   * The ten keys that have lately been written most, hottest first, and then any others of the ten
   * that have been read most. It covers this instance, and all that use {@link
   * TableBuilder#autoResize}. If any has done so, it blocks for one request.
   */
  List<HotKey> hotKeys();

  /**
   * Keeps all instances from beginning an automatic resize. One that is under way goes on. Blocks.
   */
  void pauseAutoResize();

  /** Undoes {@link #pauseAutoResize}. Blocks. */
  void resumeAutoResize();

  /**
   * Describes a change to {@code buckets} buckets, 1 to 1,024, for the keys that it is then given.
   */
  Resize resize(int buckets);

  /**
   * Describes a change of all keys to the counts that this table was opened with. A key keeps a
   * higher count that it has from {@link TableBuilder#autoResize}.
   */
  Resize resizeAsConfigured();

  /** The resize that is under way or was left unfinished, on any instance. Blocks. */
  Optional<Resize> pendingResize();

  /**
   * Describes a copy of all rows from a table that has the same columns and no buckets. It keeps
   * write times and TTLs, so it never overwrites a newer write or brings back a row deleted here.
   */
  Job copyFrom(String table);

  /**
   * Raises the format in which the table's definition is stored, if an earlier version of Saltpan
   * stored it. Instances of that version stop. It blocks for about one layout lease.
   */
  void upgrade();

  /**
   * Describes a scan that sets the table's stored bounds in time to this handle's {@code earliest},
   * {@code retention} and {@code maxAhead}, and wide enough for every row that it finds. It narrows
   * bounds that have become too wide, and lets reads rely on those of a table that other clients or
   * an earlier version wrote. It upgrades the table. Without periods, it does nothing.
   */
  Job fitBounds();

  /**
   * Describes a scan that gives the table a {@linkplain TableBuilder#periodIndex period index}, or
   * completes the one that it has. It is safe beside live writes, and upgrades the table.
   */
  Job indexPeriods();

  /** A view of this table whose calls use the given options in place of its own. */
  BucketedTable<T> with(CallOptions options);
}
