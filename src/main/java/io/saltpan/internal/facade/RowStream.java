package io.saltpan.internal.facade;

import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.read.RawRow;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a query or a scan as a stream, fetched one chunk ahead of the consumer. Each chunk is
 * a call of its own, so a stream that is left unclosed holds no permit.
 */
final class RowStream<T> implements Spliterator<T> {
  private final TableHandle<T> handle;
  private final MappedTable<T> open;
  private final Operation operation;
  private final RowChunks<T> chunks;
  private Iterator<RawRow> rows = Collections.emptyIterator();
  private volatile @Nullable CompletableFuture<List<RawRow>> prefetched;
  private volatile boolean closed;
  private boolean ended;

  private RowStream(TableHandle<T> handle, Operation operation, RowChunks<T> chunks) {
    this.handle = handle;
    this.open = handle.open;
    this.operation = operation;
    this.chunks = chunks;
  }

  /** Blocks if the schema has to be checked first. */
  static <T> Stream<T> of(
      TableHandle<T> handle,
      Operation operation,
      Function<MappedTable.MappingVersion<T>, RowChunks<T>> read) {
    MappedTable<T> open = handle.open;
    MappedTable.MappingVersion<T> mapped =
        open.mayBeOutdated()
            ? handle
                .newCall(
                    operation, call -> open.withMapping(call, CompletableFuture::completedFuture))
                .block()
            : open.mapped();
    RowStream<T> rows = new RowStream<>(handle, operation, read.apply(mapped));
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
    RawRow row = !ended && rows.hasNext() ? rows.next() : null;
    if (row == null || chunks.isPastEnd().test(row)) {
      ended = true;
      stopFetching();
      return false;
    }
    open.policies.meters().count(Meters.Event.ROW_RETURNED, 1);
    action.accept(chunks.mapping().read(row));
    return true;
  }

  private List<RawRow> nextChunk() {
    ThreadPools.refuseDriverThread(open.policies.table());
    CompletableFuture<List<RawRow>> chunk = prefetched;
    chunk = chunk == null ? fetch(false) : chunk;
    try {
      List<RawRow> fetched = chunk.get();
      if (!fetched.isEmpty()) {
        var unused = fetch(true);
      }
      return fetched;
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

  private CompletableFuture<List<RawRow>> fetch(boolean continuing) {
    CompletableFuture<List<RawRow>> chunk =
        handle
            .newCall(
                operation,
                call -> {
                  if (continuing) {
                    call.continuing();
                  }
                  return chunks.next().apply(call);
                })
            .background();
    prefetched = chunk;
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
    CompletableFuture<List<RawRow>> chunk = prefetched;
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
