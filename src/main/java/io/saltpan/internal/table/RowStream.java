package io.saltpan.internal.table;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.Timeline;
import io.saltpan.internal.read.Chunks;
import io.saltpan.internal.read.Found;
import io.saltpan.internal.read.Position;
import io.saltpan.internal.read.Read;
import io.saltpan.internal.read.Scan;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Meters;
import io.saltpan.internal.request.Operation;
import io.saltpan.internal.request.Threads;
import io.saltpan.internal.schema.Mapping;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * A query's rows as a stream, fetched one chunk ahead of the consumer. Each chunk is a call of its
 * own, so a stream that is left unclosed holds no permit.
 */
final class RowStream<T> implements Spliterator<T> {
  private final TableHandle<T> handle;
  private final OpenTable<T> open;
  private final Mapping<T> mapping;
  private final Scan scan;
  private final @Nullable Position until;
  private final Chunks chunks;
  private Iterator<Found> rows = Collections.emptyIterator();
  private volatile @Nullable CompletableFuture<List<Found>> coming;
  private volatile boolean closed;
  private boolean ended;

  private RowStream(TableHandle<T> handle, Read read, Mapping<T> mapping) {
    this.mapping = mapping;
    this.handle = handle;
    this.open = handle.open;
    Scan away = read.scan();
    // A query with no lower bound is refused now, and not at its first row.
    Timeline.Span unused = away.periods().apply(open.table.layout());
    this.scan = read.before() ? away.turned().startingAt(null) : away;
    this.until = read.before() ? away.from() : null;
    this.chunks = new Chunks(scan, open.pan.settings.maxEmptyPartitions());
  }

  static <T> Stream<T> of(TableHandle<T> handle, Read read) {
    OpenTable<T> open = handle.open;
    OpenTable.Mapped<T> mapped =
        open.mayBeOutdated()
            ? handle
                .task(
                    Operation.STREAM,
                    call -> open.withMapping(call, CompletableFuture::completedFuture))
                .block()
            : open.mapped();
    RowStream<T> rows =
        new RowStream<>(handle, read.selecting(mapped.selection()), mapped.mapping());
    return StreamSupport.stream(rows, false).onClose(rows::close);
  }

  @Override
  public boolean tryAdvance(Consumer<? super T> action) {
    if (closed) {
      throw new SaltpanException(open.table.name() + ": the stream was closed before its end.");
    }
    if (!ended && !rows.hasNext()) {
      rows = nextChunk().iterator();
    }
    Found row = !ended && rows.hasNext() ? rows.next() : null;
    if (row == null || (until != null && until.precedes(row, scan))) {
      ended = true;
      stopFetching();
      return false;
    }
    open.route.meters().count(Meters.Event.ROW_RETURNED, 1);
    action.accept(mapping.read(row.row()));
    return true;
  }

  private List<Found> nextChunk() {
    Threads.refuseDriverThread(open.route.table());
    CompletableFuture<List<Found>> chunk = coming;
    chunk = chunk == null ? fetch(false) : chunk;
    try {
      List<Found> found = chunk.get();
      if (!found.isEmpty()) {
        var unused = fetch(true);
      }
      return found;
    } catch (ExecutionException e) {
      throw Futures.unchecked(e.getCause() == null ? e : e.getCause());
    } catch (CancellationException e) {
      throw new SaltpanException(open.table.name() + ": the stream was closed before its end.");
    } catch (InterruptedException e) {
      close();
      Thread.currentThread().interrupt();
      throw new SaltpanException(open.table.name() + ": interrupted.", e, false);
    }
  }

  private CompletableFuture<List<Found>> fetch(boolean continuing) {
    CompletableFuture<List<Found>> chunk =
        handle
            .task(
                Operation.STREAM,
                call -> {
                  if (continuing) {
                    call.continuing();
                  }
                  return chunks.next(call);
                })
            .background();
    coming = chunk;
    if (closed) {
      stopFetching();
    }
    return chunk;
  }

  private void close() {
    closed = true;
    stopFetching();
  }

  private void stopFetching() {
    CompletableFuture<List<Found>> chunk = coming;
    if (chunk != null) {
      chunk.cancel(false);
    }
  }

  /** Never splits: a parallel stream would buffer ever larger batches. */
  @Override
  public @Nullable Spliterator<T> trySplit() {
    return null;
  }

  @Override
  public long estimateSize() {
    return Long.MAX_VALUE;
  }

  @Override
  public int characteristics() {
    return ORDERED | NONNULL;
  }
}
