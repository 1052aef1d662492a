package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.time.TimestampGenerator;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Gives writes their timestamp, and runs each {@link WriteOperation} within its call.
 *
 * <p>Cassandra keeps the write with the highest timestamp, whatever the order of arrival. A write
 * may wait for a lease, a wider layout or a retry, so its timestamp is taken before any wait and
 * kept: writes then win in the order in which they were made. Unless the caller chose it, the
 * timestamp comes from the session's generator, raised above all that this writer gave out before.
 * An operation may reserve microseconds below its timestamp, for earlier changes of the same row
 * ({@link WriteOrder}), and above it, for retries of a list ({@code Request.WriteStatements}).
 */
public final class Writer {
  private final TimestampGenerator generator;
  private final AtomicLong lastTimestamp = new AtomicLong(Long.MIN_VALUE);
  private final SideTable sideTables;
  private final Consumer<Write> listener;

  /** {@code listener} hears of each write that was sent, as it ends and before its caller. */
  public Writer(TimestampGenerator generator, SideTable sideTables, Consumer<Write> listener) {
    this.generator = generator;
    this.sideTables = sideTables;
    this.listener = listener;
  }

  /**
   * Makes the writes independently, or as one logged batch.
   *
   * @param reserved from {@link #reserve}, or else {@link Write#NO_TIMESTAMP}
   */
  public CompletableFuture<Void> write(
      List<Write> writes, boolean logged, long reserved, Call call) {
    boolean single = writes.size() == 1 && !logged;
    return run(
        writes, logged, reserved, new CallChannel(call, sideTables, Futures.done(), single), false);
  }

  /** The timestamp for writes that their caller has made, but that are not ready to be sent yet. */
  public long reserve(Call call) {
    return timestamp(call, BatchLimits.MAX_CHANGES, true);
  }

  /**
   * Writes the windows of a {@code putAll}. Each reads the side table only after the window before
   * it is written, or it would miss that window's entries and leave them stale.
   */
  public Function<List<Write>, CompletableFuture<Void>> windows(Call call) {
    AtomicReference<CompletableFuture<Void>> last = new AtomicReference<>(Futures.done());
    return window -> {
      CallChannel afterLast = new CallChannel(call, sideTables, requireNonNull(last.get()), false);
      CompletableFuture<Void> written = run(window, false, Write.NO_TIMESTAMP, afterLast, false);
      last.set(written);
      return written;
    };
  }

  /** Writes cells that were read elsewhere, with the timestamps that they had. */
  public CompletableFuture<Void> writeCopies(List<Write> copies, Call call) {
    return run(
        copies,
        false,
        Write.NO_TIMESTAMP,
        new CallChannel(call, sideTables, Futures.done(), false),
        true);
  }

  /** Writes copies to the buckets that {@code rules} give, though no read may look there yet. */
  public static CompletableFuture<Void> writeTo(BucketMap rules, List<Write> copies, Call call) {
    List<PlacedWrite> placed = new ArrayList<>(copies.size());
    copies.forEach(copy -> WritePlanner.place(copy, rules.at(copy.key(), copy.period()), placed));
    return call.send(WritePlanner.requests(placed, false, 0, false)).thenAccept(answers -> {});
  }

  /** The caller's timestamp, or else a new one with {@code lead} microseconds reserved below it. */
  private long timestamp(Call call, int lead, boolean lists) {
    Optional<Instant> given = call.options().timestamp();
    if (given.isPresent()) {
      return TimeValues.micros(given.get());
    }
    long generated = generator.next();
    // A session may leave timestamps to the server, but then each retry would get a new one.
    long now = generated == Long.MIN_VALUE ? TimeValues.micros(Instant.now()) : generated;
    int attempts = lists ? WritePlanner.LIST_ATTEMPTS : 1;
    return lastTimestamp.updateAndGet(last -> Math.max(now - 1, last) + lead + attempts)
        - attempts
        + 1;
  }

  private CompletableFuture<Void> run(
      List<Write> writes, boolean logged, long reserved, CallChannel channel, boolean copies) {
    if (writes.isEmpty()) {
      return Futures.done();
    }
    WriteOrder order = writes.size() == 1 ? null : WriteOrder.of(writes);
    boolean lists = false;
    for (Write write : writes) {
      lists |= write.change().addsToList();
    }
    long timestamp =
        reserved != Write.NO_TIMESTAMP
            ? reserved
            : timestamp(channel.call, order == null ? 0 : order.lead(), lists);
    List<Write> ordered = order == null ? writes : order.writes(timestamp);
    WriteOperation operation =
        new WriteOperation(ordered, logged, timestamp, channel.isGiven(), channel);
    return Futures.andFinally(
        Futures.start(operation::run),
        (unused, error) -> {
          for (Write write : operation.wasSent() ? ordered : List.<Write>of()) {
            listener.accept(write);
            if (!copies) {
              write.table().catalog().hotKeys().written(write.key());
            }
          }
        });
  }

  /** {@code single} says whether the call makes one write, which may share a request. */
  private record CallChannel(
      Call call, SideTable sideTables, CompletableFuture<Void> previous, boolean single)
      implements WriteChannel {
    boolean isGiven() {
      return call.options().timestamp().isPresent();
    }

    @Override
    public <T> CompletableFuture<T> await(CompletableFuture<T> shared, String what) {
      return call.awaitShared(shared, what);
    }

    @Override
    public CompletableFuture<Void> awaitWithoutDeadline(CompletableFuture<Void> shared) {
      return call.awaitWithoutDeadline(shared);
    }

    @Override
    public CompletableFuture<List<Write>> addSideWrites(List<Write> writes, Layout layout) {
      return previous.thenCompose(unused -> sideTables.addSideWrites(writes, layout, call));
    }

    @Override
    public CompletableFuture<List<Write>> addToIndex(
        List<Write> writes, Table table, Layout layout, long timestamp) {
      return new IndexUpdate(table, layout, timestamp, call).before(writes);
    }

    @Override
    public CompletableFuture<Void> send(List<PlacedWrite> placed, boolean logged, long timestamp) {
      List<Request> requests =
          single && placed.size() == 1
              ? List.of(WritePlanner.single(placed.get(0), timestamp, isGiven()))
              : WritePlanner.requests(placed, logged, timestamp, isGiven());
      return call.send(requests).thenAccept(answers -> {});
    }

    @Override
    public boolean mayHaveWritten() {
      return call.mayHaveWritten();
    }
  }
}
