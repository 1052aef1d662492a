package io.saltpan.internal.catalog;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.IntegerValues;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/**
 * A fact about a table's rows that a resize has to know and cannot read from them. A writer stores
 * it before the first such row.
 *
 * @param until for a fact that holds up to some write timestamp, that timestamp; or else zero
 */
public record Note(String name, long until) {
  /** Some row has no value outside its key, and a TTL that is not that of a retention. */
  public static final Note HIDDEN_TTL = new Note("hidden-ttl", 0);

  /**
   * Some put or update set no value and left others alone, so its row may outlive all of its cells.
   */
  public static final Note BARE_PUT = new Note("bare-put", 0);

  /** The table is written in logged batches. */
  public static final Note LOGGED_BATCHES = new Note("logged-batches", 0);

  /** Some caller has given a write its own timestamp, which the fence of a copy could refuse. */
  public static final Note OWN_TIMESTAMPS = new Note("own-timestamps", 0);

  /** Some write has had a condition, which is refused while its row is copied. */
  public static final Note CONDITIONS = new Note("conditions", 0);

  /** Some logged batch would be too large if it were written to two ranges. */
  public static final Note LARGE_BATCHES = new Note("large-batches", 0);

  /** Followed by a table's id: a {@code copyFrom} of that table is unfinished. */
  public static final String COPIED = "copied:";

  /** Followed by milliseconds: some rows were written with that retention (zero for none). */
  public static final String RETENTION = "retention:";

  /** Followed by milliseconds: under format 1, some instance may date rows that far ahead. */
  static final String MAX_AHEAD = "max-ahead:";

  /** Followed by epoch milliseconds: under format 1, the earliest time that was first declared. */
  public static final String EARLIEST = "earliest:";

  public static Note retention(long millis) {
    return new Note(RETENTION + millis, 0);
  }

  /**
   * Some write has a future timestamp. So does this note, which an ordinary delete cannot remove,
   * so its name has the table's id to keep it from applying to a later table.
   */
  public static Note futureWrite(UUID tableId, long until) {
    return new Note("future-write:" + tableId, until);
  }

  /** A logged batch failed, and the server may still replay it. */
  public static Note failedBatch(long at) {
    return new Note("failed-batch", at);
  }

  /** Until about this time, rows were deleted in periods that no row can be in yet. */
  public static Note deletedAhead(long at) {
    // Rounded up, so that a run of such deletes needs only a few notes.
    long minute = TimeUnit.MINUTES.toMicros(1);
    return new Note("deleted-ahead", (at / minute + 1) * minute);
  }

  /** Of two notes with one name, the one that holds for longer. */
  public static Note later(Note one, Note other) {
    return one.until >= other.until ? one : other;
  }

  /** The numbers that follow a prefix in these names. */
  public static LongStream numbers(Set<String> names, String prefix) {
    return names.stream()
        .filter(name -> name.startsWith(prefix))
        .mapToLong(name -> Long.parseLong(name.substring(prefix.length())));
  }

  /** The stored {@code until} of the note with this name, if there is one. */
  public OptionalLong untilIn(Map<String, List<ByteBuffer>> stored) {
    List<ByteBuffer> value = stored.get(name);
    if (value == null) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(value.isEmpty() ? 0 : value.get(0).getLong(value.get(0).position()));
  }

  List<ByteBuffer> value() {
    return until == 0 ? List.of() : List.of(IntegerValues.encode(DataTypes.BIGINT, until));
  }
}
