package io.saltpan.internal.write;

import static java.util.Objects.requireNonNullElse;

import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.table.Table;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Collects the notes that have to be stored before some writes are sent. */
final class NeededNotes {
  private record TableNote(TableCatalog catalog, String name) {}

  private final Map<TableNote, Note> needed = new HashMap<>();

  /** Adds those of a write. {@code latestClock} is the time that any instance's clock may show. */
  void addFor(Write write, long timestamp, long latestClock) {
    Table table = write.table();

    if (timestamp > latestClock) {
      // Rounded up, so that a run of such writes needs only a few notes.
      long step = Long.highestOneBit(Math.max(1, (timestamp - latestClock) / 8));
      add(table, Note.futureWrite(table.structure().schema().id(), (timestamp / step + 1) * step));
    }
    if (write.change() instanceof Change.Put put && put.isBare()) {
      addForBare(table, put);
    }
  }

  /** CQL shows neither the write time nor the TTL of a row's marker, only those of its cells. */
  private void addForBare(Table table, Change.Put put) {
    Lifetime lifetime = put.lifetime();
    long retention = table.timeline().retentionMillis();
    boolean retained =
        retention > 0
            && lifetime.isCutShort(table)
            && lifetime.endsBy() == table.timeline().timeOf(put.rows().fixed()) + retention;
    int ttl = requireNonNullElse(lifetime.seconds(table), table.currentSchema().defaultTtl());
    add(table, retained || ttl == 0 ? Note.retention(retained ? retention : 0) : Note.HIDDEN_TTL);
    long cleared = put.values().stream().filter(value -> !Unset.is(value)).count();
    if (cleared < table.currentSchema().regular().size()) {
      add(table, Note.BARE_PUT);
    }
  }

  private void add(Table table, Note note) {

    needed.merge(
        new TableNote(table.catalog(), note.name()),
        note,
        (one, other) -> one.until() >= other.until() ? one : other);
  }

  CompletableFuture<Void> store() {
    return CompletableFuture.allOf(
        needed.entrySet().stream()
            .map(entry -> entry.getKey().catalog().note(entry.getValue()))
            .toArray(CompletableFuture<?>[]::new));
  }
}
