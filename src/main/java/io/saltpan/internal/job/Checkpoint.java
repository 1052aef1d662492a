package io.saltpan.internal.job;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;

import io.saltpan.internal.catalog.NoteStore;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Partition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Records in a note how far a copy has got, so that a later run can resume there. */
public record Checkpoint(NoteStore notes, String name) {

  /**
   * The point up to which all rows have been copied.
   *
   * @param from a value of the first clustering column after the source's prefix, or null for the
   *     partition's start
   */
  record Place(long rows, Partition partition, @Nullable ByteBuffer from) {}

  Optional<Place> read(int partitionColumns) {
    return Optional.ofNullable(notes.read(LOCAL_QUORUM).get(name))
        .map(
            note ->
                new Place(
                    rowsIn(note),
                    new Partition(note.subList(1, 1 + partitionColumns)),
                    note.size() > 1 + partitionColumns ? note.get(note.size() - 1) : null));
  }

  /** The rows that a stored checkpoint counts as copied. */
  public static long rowsIn(List<ByteBuffer> note) {
    return note.get(0).getLong(note.get(0).position());
  }

  void write(Place place) {
    List<ByteBuffer> note = new ArrayList<>();
    note.add(ByteBuffer.allocate(Long.BYTES).putLong(0, place.rows()));
    note.addAll(place.partition().values());
    Optional.ofNullable(place.from()).ifPresent(note::add);
    Futures.await(notes.put(name, note));
  }

  public void clear() {
    Futures.await(notes.remove(name));
  }

  /** Removes the checkpoints whose names match. Blocks. */
  public static void clearAll(NoteStore notes, Predicate<String> matches) {
    for (String name : notes.read(LOCAL_QUORUM).keySet()) {
      if (matches.test(name)) {
        new Checkpoint(notes, name).clear();
      }
    }
  }
}
