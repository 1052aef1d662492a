package io.saltpan.internal.facade;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.request.Call;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rows of a query for reactive subscribers. Each subscription reads them anew, one chunk ahead
 * of its subscriber. As in a {@link RowStream}, each chunk is a call of its own, so a subscriber
 * that stops asking holds no permit.
 */
record RowPublisher<T>(
    TableHandle<T> handle, Function<MappedTable.MappingVersion<T>, RowChunks<T>> read)
    implements Flow.Publisher<T> {
  private static final Logger LOG = LoggerFactory.getLogger(RowPublisher.class);

  @Override
  public void subscribe(Flow.Subscriber<? super T> subscriber) {
    new RowSubscription(requireNonNull(subscriber, "subscriber")).start();
  }

  /**
   * An event that finds it idle starts a task on the executor, which sends the signals that are due
   * for as long as others add to {@link #events}. So signals never overlap, a request from within
   * one does not recurse, and a request from a driver's thread maps no rows there.
   */
  private final class RowSubscription implements Flow.Subscription {
    private final AtomicInteger events = new AtomicInteger(1);
    private final AtomicLong demand = new AtomicLong();
    private volatile Flow.@Nullable Subscriber<? super T> subscriber;
    private volatile @Nullable CompletableFuture<List<RawRow>> fetching;
    private volatile @Nullable RowChunks<T> chunks;
    private volatile boolean badRequest;
    private Iterator<RawRow> rows = Collections.emptyIterator();

    RowSubscription(Flow.Subscriber<? super T> subscriber) {
      this.subscriber = subscriber;
    }

    /**
     * It counts as an event until {@code onSubscribe} has returned, so no row comes before that.
     */
    void start() {
      guarding(() -> requireNonNull(subscriber).onSubscribe(this));
      startSignalling();
    }

    @Override
    public void request(long count) {
      if (count < 1) {
        badRequest = true;
      } else {
        demand.accumulateAndGet(
            count, (before, more) -> before + more < 0 ? Long.MAX_VALUE : before + more);
      }
      wake();
    }

    @Override
    public void cancel() {
      subscriber = null;
      Optional.ofNullable(fetching).ifPresent(chunk -> chunk.cancel(false));
    }

    private void wake() {
      if (events.getAndIncrement() == 0) {
        startSignalling();
      }
    }

    private void startSignalling() {
      handle.open.engine.threads().callbacks().execute(this::signalUntilIdle);
    }

    private void signalUntilIdle() {
      for (int seen = 1; seen != 0; seen = events.addAndGet(-seen)) {
        guarding(this::signalWhatIsDue);
      }
    }

    /** A subscriber must not throw. One that does is taken to have cancelled. */
    private void guarding(Runnable signals) {
      try {
        signals.run();
      } catch (Throwable e) {
        cancel();
        LOG.error(
            "{}: a subscriber threw {}, so its subscription is cancelled.",
            handle.open.table.name(),
            e.getClass().getName());
      }
    }

    private void signalWhatIsDue() {
      for (Flow.Subscriber<? super T> target = subscriber; target != null; target = subscriber) {
        CompletableFuture<List<RawRow>> chunk = fetching;
        if (badRequest) {
          fail(
              target,
              new IllegalArgumentException(
                  "non-positive subscription request: ask for at least 1 row (rule 3.9)"));
        } else if (rows.hasNext() && demand.get() > 0) {
          give(target, rows.next());
        } else if (chunk == null) {
          fetch();
        } else if (!rows.hasNext() && chunk.isDone()) {
          take(target, chunk);
        } else {
          return;
        }
      }
      rows = Collections.emptyIterator();
    }

    private void give(Flow.Subscriber<? super T> target, RawRow row) {
      T mapped;
      try {
        mapped = requireNonNull(chunks).mapping().read(row);
      } catch (Throwable e) { // A reader may throw an Error, or in Kotlin a checked exception.
        fail(target, e);
        return;
      }
      demand.decrementAndGet();
      handle.open.policies.meters().count(Meters.Event.ROW_RETURNED, 1);
      target.onNext(mapped);
    }

    private void take(Flow.Subscriber<? super T> target, CompletableFuture<List<RawRow>> chunk) {
      List<RawRow> fetched;
      List<RawRow> wanted;
      try {
        fetched = chunk.join();
        wanted = fetched.stream().takeWhile(requireNonNull(chunks).isPastEnd().negate()).toList();
      } catch (RuntimeException e) {
        fail(target, Futures.unwrap(e));
        return;
      }
      rows = wanted.iterator();
      if (wanted.isEmpty()) {
        complete(target);
      } else if (wanted.size() < fetched.size()) {
        fetching = CompletableFuture.completedFuture(List.of());
      } else {
        fetch();
      }
    }

    /** Fetches on the workers: behind a slow subscriber, the executor would miss the deadline. */
    private void fetch() {
      CompletableFuture<List<RawRow>> chunk =
          handle.newCall(Operation.STREAM, this::nextChunk).background();
      fetching = chunk;
      if (subscriber == null) {
        cancel();
      }
      Futures.onEnd(chunk, (fetched, error) -> wake());
    }

    private CompletableFuture<List<RawRow>> nextChunk(Call call) {
      RowChunks<T> begun = chunks;
      if (begun != null) {
        call.continuing();
        return begun.next().apply(call);
      }
      return handle.open.withMapping(
          call,
          mapped -> {
            RowChunks<T> first = read.apply(mapped);
            chunks = first;
            return first.next().apply(call);
          });
    }

    private void complete(Flow.Subscriber<? super T> target) {
      cancel();
      target.onComplete();
    }

    /** A subscriber that has cancelled hears nothing, not even that its chunk was cancelled. */
    private void fail(Flow.Subscriber<? super T> target, Throwable error) {
      if (subscriber != null) {
        cancel();
        target.onError(error);
      }
    }
  }
}
