package io.saltpan.internal.write;

import static java.util.Objects.requireNonNullElse;

import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Collects each {@link Note} that must be stored, for a later resize, before writes are sent. */
final class NeededNotes {
  private record TableNote(TableCatalog catalog, String name) {}

  private final Map<TableNote, Note> needed = new HashMap<>();

  /** Whether a write may need any. Times are in microseconds. */
  static boolean mayApplyTo(Write write, Layout layout, long timestamp, long now) {
    return (timestamp > now + layout.settings().skewMicros()
            || write.change().isBare()
            || deletesAhead(write, layout))
        && write.table().isResizable();
  }

  /** A range of periods is deleted only as far as rows can be, but a row may be of any date. */
  private static boolean deletesAhead(Write write, Layout layout) {
    return write.change().deletes()
        && write.table().timeline().hasPeriods()
        && !write.rows().fixed().isEmpty()
        && write.period() > write.table().bounds().lastWritablePeriod(layout, Duration.ZERO);
  }

  void addFor(Write write, Layout layout, long timestamp, long now) {
    long latestClock = now + layout.settings().skewMicros();
    Table table = write.table();

    if (timestamp > latestClock) {
      // Rounded up, so that a run of such writes needs only a few notes.
      long step = Long.highestOneBit(Math.max(1, (timestamp - latestClock) / 8));
      add(table, Note.futureWrite(table.structure().schema().id(), (timestamp / step + 1) * step));
    }
    if (deletesAhead(write, layout)) {
      add(table, Note.deletedAhead(now));
    }
    if (write.change() instanceof Change.Put put && put.isBare()) {
      addForBare(table, put);
    }
  }

  /** A put with no live cell leaves only a row marker, whose write time and TTL CQL cannot read. */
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

    needed.merge(new TableNote(table.catalog(), note.name()), note, Note::later);
  }

  CompletableFuture<Void> store() {
    return CompletableFuture.allOf(
        needed.entrySet().stream()
            .map(entry -> entry.getKey().catalog().note(entry.getValue()))
            .toArray(CompletableFuture<?>[]::new));
  }
}
