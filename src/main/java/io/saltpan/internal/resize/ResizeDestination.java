package io.saltpan.internal.resize;

import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Writes a resize's copies to the new ranges, and refuses rows whose expiry it cannot keep. */
final class ResizeDestination implements CopyDestination {
  /** A TTL is rounded, and starts when its write arrives. */
  private static final long TTL_SLACK = Duration.ofSeconds(5).toMillis();

  private final Table table;
  private final Layout layout;
  private final ResizeState resize;
  private final @Nullable SideTableCopy side;
  private final boolean noTtls;

  /** The retention of rows without cells, in milliseconds, or zero for none. */
  private final long retention;

  /** Whether a row without cells may have a TTL that does not follow from {@link #retention}. */
  private final boolean hidesTtls;

  private final boolean hasBarePuts;

  /** {@code notes} names the table's notes, in which writers record rows without cells. */
  ResizeDestination(
      Table table,
      Layout layout,
      @Nullable SideTableCopy side,
      Set<String> notes,
      TableSchema schema,
      boolean droppedColumns,
      boolean noTtls) {
    long[] retentions = Note.numbers(notes, Note.RETENTION).toArray();
    this.table = table;
    this.layout = layout;
    this.resize = layout.requireResize();
    this.side = side;
    this.noTtls = noTtls;
    this.retention = retentions.length == 0 ? table.timeline().retentionMillis() : retentions[0];
    this.hidesTtls =
        layout.settings().adopted()
            // A row whose only value was in a dropped column was not noted.
            || droppedColumns
            || notes.contains(Note.HIDDEN_TTL.name())
            || retentions.length > 1
            || (retention > 0 && mayOutliveRetention(table, layout))
            || (retention == 0 && schema.defaultTtl() > 0);
    this.hasBarePuts = notes.contains(Note.BARE_PUT.name());
  }

  /** Whether the bounds leave room for rows that another client wrote without a TTL. */
  private static boolean mayOutliveRetention(Table table, Layout layout) {
    return table.timeline().hasPeriods()
        && (!layout.bounds().complete()
            || layout.bounds().searched().keptFrom() != RowBounds.NO_ROWS);
  }

  @Override
  public long admit(Partition from, Key key, long period, List<ByteBuffer> clustering) {
    if (!table.isInPeriod(from, period)) {
      throw new CopyRefusedException(
          table.name(), "some row is not in the period that its time gives. Move or delete it.");
    }
    // A row that reads do not see, left by a failed write long ago, must not come back.
    return layout.baseRanges().at(key, period).contains(from.bucket(table.structure()))
        ? Long.MAX_VALUE
        : Long.MIN_VALUE;
  }

  @Override
  public Blank blank(List<ByteBuffer> clustering) {
    if (side != null) {
      // Its copy would get the fence as its timestamp, and a ranking accepts older deletes.
      throw new CopyRefusedException(
          table.name(),
          "it has a ranking, and some row has no value outside its key. Give it a score, or delete it.");
    }
    if (hidesTtls && !noTtls) {
      throw CopyRefusedException.ofHiddenTtl(table.name());
    }
    long life = hidesTtls ? longestLife(clustering) : retention;
    return new Blank(
        resize.fence(), life == 0 ? Long.MAX_VALUE : table.timeline().timeOf(clustering) + life);
  }

  /** Whatever the caller assumes, a copy must not outlive the stored bounds. Zero is for ever. */
  private long longestLife(List<ByteBuffer> clustering) {
    RowBounds bounds = layout.bounds().searched();
    return table.timeline().hasPeriods()
            && table.bounds().knowsOldestRow(layout)
            && table.timeline().timeOf(clustering) < bounds.keptFrom()
        ? bounds.retention()
        : 0;
  }

  @Override
  public void admitExpiring(List<ByteBuffer> clustering, long endsAt) {
    boolean endsWithRetention =
        !hidesTtls
            && retention > 0
            && endsAt >= table.timeline().timeOf(clustering) + retention - TTL_SLACK;
    if (hasBarePuts && !endsWithRetention && !noTtls) {
      throw new CopyRefusedException(
          table.name(),
          "some put or update set no value and left others alone, so its row may outlive values that expire, which CQL does not show. If such rows may end with their values, add assumeNoTtls().");
    }
  }

  /**
   * Writes after the fence bring their own tombstones to the new range. A ranked table has no adds.
   */
  @Override
  public long replacesCollectionsUntil() {
    return side == null ? resize.fence() : Long.MAX_VALUE;
  }

  @Override
  public CompletableFuture<Void> write(List<Write> copies, Call call) {
    return writeAsTheyAre(
        side == null ? copies : copies.stream().map(side::accompanyCopy).toList(), call);
  }

  CompletableFuture<Void> writeAsTheyAre(List<Write> writes, Call call) {
    long latest = Clocks.SYSTEM.micros() + layout.settings().skewMicros();
    if (writes.stream().anyMatch(write -> write.ownTimestamp() > latest)) {
      throw new CopyRefusedException(
          table.name(),
          "some row has a write timestamp in the future, which may hide later writes. Resize once it has passed.");
    }
    return Writer.writeTo(resize.target(), writes, call);
  }
}
