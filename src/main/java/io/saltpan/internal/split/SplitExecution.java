package io.saltpan.internal.split;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.read.ChunkReader;
import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.KeyScan;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.RingPosition;
import io.saltpan.internal.scan.RowAddress;
import io.saltpan.internal.scan.SpanReader;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives the rows of a {@link Split} in the order of their places, under one layout. It reads the
 * split's tokens, and breaks off wherever a moved partition is due, to read that with a query.
 */
final class SplitExecution {
  private final Table table;
  private final SelectedColumns selection;
  private final Layout layout;
  private final SplitFilter filter;
  private final SpanReader span;
  private final Queue<MovedPartitions.MovedPartition> moved = new ArrayDeque<>();

  /** Where each column of the partition key is in a row of the span. */
  private final int[] partitionAt;

  private final Queue<Row> spanRows = new ArrayDeque<>();
  private @Nullable Partition partition;
  private Predicate<RawRow> inPartition = row -> false;

  /** Reads the head of {@link #moved}, once that is due. */
  private @Nullable ChunkReader movedReader;

  private final Queue<RawRow> movedRows = new ArrayDeque<>();

  private final Split start;
  private @Nullable RawRow lastRow;
  private @Nullable Partition lastPlace;

  /**
   * Prepares a reading, and sends nothing yet.
   *
   * @param source selects the columns of {@code selection}, and then any others of the partition
   *     key
   */
  static SplitExecution of(
      SelectedColumns selection, CopySource source, Layout layout, Split split) {
    Table table = selection.table();
    MovedPartitions moved = new MovedPartitions(table, layout, split);
    return moved
        .list()
        .map(
            listed ->
                new SplitExecution(
                    selection, source, layout, split, new SplitFilter(table, split, moved), listed))
        .orElseGet(() -> of(selection, source, layout, split.inAnotherPass(table.name(), layout)));
  }

  private SplitExecution(
      SelectedColumns selection,
      CopySource source,
      Layout layout,
      Split split,
      SplitFilter filter,
      List<MovedPartitions.MovedPartition> listed) {
    this.table = selection.table();
    this.selection = selection;
    this.layout = layout;
    this.start = split;
    this.filter = filter;
    this.span = new SpanReader(source, split.tokens(), split.after());
    this.partitionAt =
        source.partition().stream()
            .map(Column::cql)
            .mapToInt(source.selectors()::indexOf)
            .toArray();
    RowAddress after = split.after();
    RingPosition reached =
        after == null ? null : RingPosition.of(table.structure(), after.partition());
    listed.stream()
        .filter(old -> reached == null || old.position().compareTo(reached) >= 0)
        .forEach(moved::add);
  }

  boolean isUnder(Layout other) {
    return layout.revision().equals(other.revision());
  }

  boolean isFinished() {
    return spanRows.isEmpty() && !span.hasNext() && moved.isEmpty();
  }

  /** The rows that {@link #drain} has not given. */
  Split rest() {
    return lastRow == null
        ? start
        : start.advancedTo(new RowAddress(requireNonNull(lastPlace), filter.clusteringOf(lastRow)));
  }

  /** Adds the rows that need no further request, up to {@code size} in all. */
  void drain(List<RawRow> rows, int size) {
    while (rows.size() < size && !movedRows.isEmpty()) {
      give(movedRows.remove(), moved.element().partition(), rows);
    }
    while (rows.size() < size && !spanRows.isEmpty()) {
      Row next = spanRows.element();
      if (!isInPartition(next)) {
        if (isMovedPartitionDue()) {
          return;
        }
        partition = partitionOf(next);
        inPartition = filter.storedIn(partition);
      }
      RawRow row = RawRow.whole(spanRows.remove());
      if (inPartition.test(row)) {
        give(row, requireNonNull(partition), rows);
      }
    }
  }

  private void give(RawRow row, Partition place, List<RawRow> rows) {
    rows.add(row);
    lastRow = row;
    lastPlace = place;
  }

  private boolean isInPartition(Row row) {
    for (int i = 0; partition != null && i < partitionAt.length; i++) {
      if (!partition.values().get(i).equals(row.getBytesUnsafe(partitionAt[i]))) {
        return false;
      }
    }
    return partition != null;
  }

  private Partition partitionOf(Row row) {
    List<ByteBuffer> values = new ArrayList<>(partitionAt.length);
    for (int at : partitionAt) {
      values.add(requireNonNull(row.getBytesUnsafe(at)));
    }
    return new Partition(values);
  }

  /**
   * Whether the next rows are those of a moved partition. Only the span's next row can show that.
   */
  boolean isMovedPartitionDue() {
    if (moved.isEmpty()) {
      return false;
    }
    if (spanRows.isEmpty()) {
      return !span.hasNext();
    }
    RingPosition next = RingPosition.of(table.structure(), partitionOf(spanRows.element()));
    return moved.element().position().compareTo(next) <= 0;
  }

  /** Gives what it has fetched, which counts only if the layout is still leased by then. */
  CompletableFuture<List<Row>> fetchSpan(int rows, Call call) {
    return span.next(rows, call)
        .thenApply(
            fetched -> {
              spanRows.addAll(fetched);
              return fetched;
            });
  }

  /** Reads on in the moved partition that is due. The query takes leases of its own. */
  CompletableFuture<Void> fetchMoved(Call call) {
    MovedPartitions.MovedPartition old = moved.element();
    if (movedReader == null) {
      movedReader = new ChunkReader(queryFor(old), Integer.MAX_VALUE);
    }
    return movedReader
        .next(call)
        .thenAccept(
            rows -> {
              rows.stream().filter(filter.movedFrom(old)).forEach(movedRows::add);
              if (rows.isEmpty()) {
                moved.remove();
                movedReader = null;
              }
            });
  }

  private KeyScan queryFor(MovedPartitions.MovedPartition old) {
    RowAddress after = start.after();
    boolean resumes = after != null && after.partition().equals(old.partition());
    return new KeyScan(
        selection,
        List.of(old.partition().key(table.structure())),
        Slice.ALL,
        unused -> new Timeline.PeriodRange(old.period(), old.period()),
        false,
        after != null && resumes ? new CursorPosition(after.clustering(), 0, 0, true) : null);
  }
}
