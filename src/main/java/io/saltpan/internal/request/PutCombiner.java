package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.internal.concurrent.Futures;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends the async puts that come for a partition while an earlier one is in flight as one request.
 *
 * <p>It works below the retry logic. Each put is still a {@link RetryingRequest} of its own call,
 * and counts as sent only when it leaves. It keeps its permit of the {@link RequestLimiter} while
 * it waits, which bounds all state here. Only a first attempt is combined, so puts that failed
 * together do not share their fate again.
 *
 * <p>A combined request is an unlogged batch of one partition, which the server applies as one
 * mutation and whose timeout it reports as a {@code SIMPLE} write's. Each statement in it has its
 * put's timestamp, so the rows end as if the puts had been sent apart.
 *
 * <p>The request in flight may be stuck on one node while others are well, so the timer's sweep
 * sends the puts behind any that is older than {@link #MAX_HOLD_NANOS}.
 */
final class PutCombiner {
  private static final int MAX_PUTS = 100;
  private static final int MAX_BYTES = 128 * 1024;

  /** A larger put goes alone, since its bytes cost far more than its request. */
  private static final int MAX_PUT_BYTES = 16 * 1024;

  private static final long MAX_HOLD_NANOS = Duration.ofMillis(10).toNanos();

  /** A put with less time left goes at once, since a wait could be why it misses its deadline. */
  private static final long MIN_NANOS_LEFT = Duration.ofMillis(200).toNanos();

  /** What puts must have in common. The hash is kept, since a caller may reuse a key's buffer. */
  private record Destination(
      int hash,
      String table,
      List<ByteBuffer> partition,
      Optional<ConsistencyLevel> consistency,
      Optional<String> profile) {
    static Destination of(Call call, List<ByteBuffer> partition) {
      return new Destination(
          31 * call.table().hashCode() + partition.hashCode(),
          call.table(),
          partition,
          call.options().consistency(),
          call.options().executionProfile());
    }

    @Override
    public int hashCode() {
      return hash;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Destination that
          && table.equals(that.table)
          && partition.equals(that.partition)
          && consistency.equals(that.consistency)
          && profile.equals(that.profile);
    }
  }

  /** The puts that wait for one request in flight. */
  private static final class Backlog {
    final Destination destination;
    final long since = System.nanoTime();
    final List<RetryingRequest> puts = new ArrayList<>();
    long bytes;

    Backlog(Destination destination) {
      this.destination = destination;
    }
  }

  private final RequestEngine engine;

  /** That of the latest request to each destination. Guarded by this, as are their contents. */
  private final Map<Destination, Backlog> backlogs = new HashMap<>();

  PutCombiner(RequestEngine engine) {
    this.engine = engine;
  }

  /** Sends a put's first attempt, now or together with others. */
  void send(RetryingRequest put, Request.Combinable combinable) {
    int maxPuts = Math.min(MAX_PUTS, put.call.limits().putsPerRequest.get());
    // Threads have too few puts out to fill batches, so a wait would only slow a blocking put.
    if (maxPuts == 1
        || put.call.isBlocking()
        || combinable.bytes() > MAX_PUT_BYTES
        || put.call.nanosLeft() < MIN_NANOS_LEFT) {
      var unused = put.sendAlone();
      return;
    }
    Destination destination = Destination.of(put.call, combinable.partition());
    List<RetryingRequest> leaving;
    Backlog next;
    synchronized (this) {
      Backlog backlog = backlogs.get(destination);
      if (backlog == null) {
        leaving = List.of(put);
        next = new Backlog(destination);
        backlogs.put(destination, next);
      } else {
        backlog.puts.add(put);
        backlog.bytes += combinable.bytes();
        if (backlog.puts.size() < maxPuts && backlog.bytes <= MAX_BYTES - MAX_PUT_BYTES) {
          return;
        }
        leaving = backlog.puts;
        next = replace(backlog);
      }
    }
    send(leaving, next);
  }

  /** Sends the puts that wait for a slow request. */
  void sweep(long now) {
    List<Backlog> overdue;
    synchronized (this) {
      overdue = backlogs.values().stream().filter(b -> now - b.since >= MAX_HOLD_NANOS).toList();
    }
    overdue.forEach(this::flush);
  }

  /** Sends a backlog's puts, unless they have left already. */
  private void flush(Backlog backlog) {
    Backlog next;
    synchronized (this) {
      if (!remove(backlog)) {
        return;
      }
      next = replace(backlog);
    }
    send(backlog.puts, next);
  }

  private Backlog replace(Backlog leaving) {
    Backlog next = new Backlog(leaving.destination);
    backlogs.put(next.destination, next);
    return next;
  }

  /** Sends some puts, and then those that have gathered behind them in {@code next}. */
  private void send(List<RetryingRequest> puts, Backlog next) {
    CompletableFuture<?> request = sendTogether(puts);
    if (!request.isDone()) {
      Futures.onEnd(request, (answer, error) -> flush(next));
    } else if (remove(next)) {
      // The driver may refuse every request at once. If more puts could gather behind these, this
      // thread would go on sending, ever deeper in its stack, for as long as they kept coming.
      var unused = sendTogether(next.puts);
    }
  }

  private CompletableFuture<?> sendTogether(List<RetryingRequest> puts) {
    return puts.size() == 1 ? puts.get(0).sendAlone() : new CombinedPuts(engine).send(puts);
  }

  /** Lets no more puts join a backlog, and says whether it has some that are yet to be sent. */
  private synchronized boolean remove(Backlog backlog) {
    return backlogs.remove(backlog.destination, backlog) && !backlog.puts.isEmpty();
  }
}
