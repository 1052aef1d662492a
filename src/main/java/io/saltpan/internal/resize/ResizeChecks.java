package io.saltpan.internal.resize;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.DeadlineExceededException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.job.CopyChecks;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a resize that could change data, going by the server's schema, this role's permissions
 * and the table's notes. The checks run before the resize is proposed, when the copy begins, and
 * before reads switch. Each blocks, and throws a {@link CopyRefusedException}.
 */
record ResizeChecks(CqlSession session, Table table, Layout layout, @Nullable SideTableCopy side) {

  /** Checks a layout in which a resize is about to be proposed. */
  void beforeStart() {
    ResizeState resize = layout.requireResize();
    if (!resize.copies()) {
      refuseUnknownPeriods();
      refuseDeletesAhead(table.catalog().notes().read(LOCAL_QUORUM));
      return;
    }
    if (resize.firstFreshBucket().isPresent()) {
      CopySource unused = source();
    } else {
      new CopyChecks(session).requireWritable(table.currentSchema());
    }
    Map<String, List<ByteBuffer>> notes = table.catalog().notes().read(LOCAL_QUORUM);
    refuseToRestrictCallers(notes);
    refuseFutureWrites(notes, Clocks.SYSTEM.micros() + layout.settings().skewMicros());
    if (hasFailedBatch(notes)) {
      refuseIfNotVisible(new UndeliveredWrites(session, Clocks.SYSTEM.micros()).check());
    }
  }

  /** Also fails, in a way that is retried, while the server has writes to deliver. */
  void beforeCopy(Map<String, List<ByteBuffer>> notes, UndeliveredWrites undelivered) {
    beforeSwitch(notes);
    if (!batchesAreDelivered(notes, undelivered)) {
      throw new DeadlineExceededException(
          table.name() + ": the server has hints or logged batches that it is yet to deliver.",
          null,
          false,
          table.name().toString(),
          List.of());
    }
  }

  void beforeSwitch(Map<String, List<ByteBuffer>> notes) {
    refuseToRestrictCallers(notes);
    refuseFutureWrites(notes, layout.requireResize().fence());
  }

  /**
   * A person may choose to have some calls refused for a while, but an automatic resize may not.
   */
  private void refuseToRestrictCallers(Map<String, List<ByteBuffer>> notes) {
    if (!layout.requireResize().automatic()) {
      return;
    }
    for (Note use : List.of(Note.OWN_TIMESTAMPS, Note.CONDITIONS, Note.LARGE_BATCHES)) {
      if (use.untilIn(notes).isPresent()) {
        throw new CopyRefusedException(
            table.name(),
            "it is written with %s, which a copy could refuse. If it no longer is, run: %s"
                .formatted(use.name().replace('-', ' '), LayoutTable.deleteCql(table.name(), use)));
      }
    }
    if (notes.keySet().stream().anyMatch(name -> name.startsWith(Note.COPIED))) {
      throw new CopyRefusedException(
          table.name(), "a copyFrom is unfinished, and a copy would refuse its rows.");
    }
  }

  private void refuseUnknownPeriods() {
    if (layout.format() != Layout.Format.CURRENT) {
      throw new CopyRefusedException(
          table.name(),
          "the first version cannot follow a change that copies nothing. Run upgrade() first.");
    } else if (!table.bounds().knowsLatestRow(layout)) {
      throw new CopyRefusedException(
          table.name(), "it is not known how far ahead its rows are dated. Run fitBounds() first.");
    }
  }

  /**
   * Such a delete has to hide a put with an earlier timestamp, but stays behind in the old range.
   */
  void refuseDeletesAhead(Map<String, List<ByteBuffer>> notes) {
    long gcGrace = TimeUnit.SECONDS.toMicros(table.currentSchema().gcGraceSeconds());
    long until = Note.deletedAhead(0).untilIn(notes).orElse(Long.MIN_VALUE) + gcGrace;
    if (until > Clocks.SYSTEM.micros()) {
      throw new CopyRefusedException(
          table.name(),
          "rows were deleted in periods that are still to come, and a change that copies nothing would forget that. Leave out fromNextPeriod(), or resize after %s."
              .formatted(Instant.ofEpochSecond(until / 1_000_000 + 1)));
    }
  }

  /** Returns the rows to copy, as the schema is now. */
  CopySource source() {
    CopyChecks checks = new CopyChecks(session);
    try {
      TableSchema schema = SchemaReader.read(session, table.name());
      if (!schema.id().equals(table.structure().schema().id())) {
        throw new SaltpanException(table.name() + ": it was created anew. Open it again.");
      }
      long least = 2 * JobClient.DEADLINE.toSeconds();
      if (schema.gcGraceSeconds() < least) {
        throw new CopyRefusedException(
            table.name(),
            "a delete could be forgotten while its row is being copied. Set gc_grace_seconds to at least %d during the resize."
                .formatted(least));
      }
      for (TableSchema each :
          side == null ? List.of(schema) : List.of(schema, side.marks().schema())) {
        checks.requireReadable(each);
        checks.requireWritable(each);
      }
      return CellCopier.sourceOf(session, schema, table.structure().partition(), table, schema);
    } catch (IllegalArgumentException e) {
      throw new CopyRefusedException(e);
    }
  }

  /**
   * A delete with a timestamp after the fence must hide later writes in the new range too, but CQL
   * cannot read its tombstone to copy it.
   */
  private void refuseFutureWrites(Map<String, List<ByteBuffer>> notes, long fence) {
    long until = Note.futureWrite(table.structure().schema().id(), 0).untilIn(notes).orElse(0);
    if (until > fence) {
      throw new CopyRefusedException(
          table.name(),
          "some write has a timestamp in the future, which may hide later writes. Resize after %s."
              .formatted(Instant.ofEpochSecond(until / 1_000_000 + 1)));
    }
  }

  /**
   * Whether the copy may begin. The server replays a logged batch that failed, from its batch log
   * or from hints, and a read sees neither. Replayed after the copy, its changes would be lost here
   * and kept in its other tables.
   */
  private boolean batchesAreDelivered(
      Map<String, List<ByteBuffer>> notes, UndeliveredWrites undelivered) {
    // Instances of format 1 do not note their batches.
    if (layout.format() != Layout.Format.FIRST
        && Note.LOGGED_BATCHES.untilIn(notes).isEmpty()
        && !hasFailedBatch(notes)) {
      return true;
    }
    UndeliveredWrites.Status status = undelivered.check();
    if (hasFailedBatch(notes)) {
      refuseIfNotVisible(status);
    }
    return status != UndeliveredWrites.Status.PENDING;
  }

  /** The server gives up on a replay after {@code gc_grace_seconds}. */
  private boolean hasFailedBatch(Map<String, List<ByteBuffer>> notes) {
    long gcGrace = TimeUnit.SECONDS.toMicros(table.currentSchema().gcGraceSeconds());
    return Note.failedBatch(0).untilIn(notes).orElse(Long.MIN_VALUE)
        > Clocks.SYSTEM.micros() - gcGrace;
  }

  private void refuseIfNotVisible(UndeliveredWrites.Status status) {
    if (status == UndeliveredWrites.Status.NOT_VISIBLE) {
      throw new CopyRefusedException(
          table.name(),
          "a logged batch has failed, and this session cannot see whether the server is still to replay it. In one data centre, run: %s. Otherwise, once nodetool listpendinghints shows none on any node, run: %s"
              .formatted(
                  UndeliveredWrites.grants(),
                  LayoutTable.deleteCql(table.name(), Note.failedBatch(0))));
    }
  }
}
