package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.time.TimestampGenerator;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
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
 *
 * <p>On a ranked table the timestamp is even. The sums that {@code add} writes have odd ones, so a
 * later add can tell a put from a sum without asking other data centres.
 */
public final class Writer {
  /** How far above the adds that overtook it a write is made again. Later writes still beat it. */
  private static final long HEAD_START = 1_000;

  private final TimestampGenerator generator;
  private final AtomicLong lastTimestamp = new AtomicLong(Long.MIN_VALUE);
  private final ConditionQueue conditions = new ConditionQueue();
  private final WritesInFlight inFlight = new WritesInFlight();
  private final SideTable sideTables;
  private final LateWrites lateWrites;
  private final Consumer<Write> listener;

  /** {@code listener} hears of each write that was sent, as it ends and before its caller. */
  public Writer(
      TimestampGenerator generator,
      SideTable sideTables,
      LateWrites lateWrites,
      Consumer<Write> listener) {
    this.lateWrites = lateWrites;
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
    return run(writes, logged, reserved, channel(call, Futures.done(), single), false);
  }

  /** Makes a put that has a {@link Condition}, and says whether that held. */
  public CompletableFuture<Boolean> writeIf(Write write, Call call) {
    AtomicBoolean applied = new AtomicBoolean();
    CallChannel.Sender sender =
        (placed, logged, timestamp) ->
            call.send(List.of(WritePlanner.conditional(placed.get(0))))
                .thenAccept(answers -> applied.set(answers.get(0).wasApplied()));
    CallChannel channel = new CallChannel(call, sideTables, Futures.done(), sender);
    List<Write> writes = List.of(write);
    WriteOperation operation =
        new WriteOperation(writes, false, timestamp(call, 0, false), false, channel);
    // The wait for a wider definition has no deadline, so it must not keep others from their turn.
    // The leases are taken again afterwards, since a resize may begin while the call is queued.
    CompletableFuture<Void> done =
        Futures.start(operation::acquireLeases)
            .thenCompose(unused -> conditions.inTurn(write, call, operation::run));
    return reporting(done, operation, writes, false).thenApply(unused -> applied.get());
  }

  /** {@code single} says whether the call makes one write, which may share a request. */
  private CallChannel channel(Call call, CompletableFuture<Void> previous, boolean single) {
    boolean given = call.options().timestamp().isPresent();
    return new CallChannel(
        call,
        sideTables,
        previous,
        (placed, logged, timestamp) ->
            call.send(
                single && placed.size() == 1
                    ? List.of(WritePlanner.single(placed.get(0), timestamp, given))
                    : WritePlanner.requests(placed, logged, timestamp, given)));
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
      CallChannel afterLast = channel(call, requireNonNull(last.get()), false);
      CompletableFuture<Void> written =
          Futures.start(
                  () -> {
                    FirstAdds.refuseOwnTimestamps(window, false);
                    return run(window, false, Write.NO_TIMESTAMP, afterLast, false);
                  })
              .thenRun(() -> FirstAdds.refuseOwnTimestamps(window, true));
      last.set(written);
      return written;
    };
  }

  /** Writes cells that were read elsewhere, with the timestamps that they had. */
  public CompletableFuture<Void> writeCopies(List<Write> copies, Call call) {
    return run(copies, false, Write.NO_TIMESTAMP, channel(call, Futures.done(), false), true);
  }

  /** Writes copies to the buckets that {@code rules} give, though no read may look there yet. */
  public static CompletableFuture<Void> writeTo(BucketMap rules, List<Write> copies, Call call) {
    List<PlacedWrite> placed = new ArrayList<>(copies.size());
    copies.forEach(copy -> WritePlanner.place(copy, rules.at(copy.key(), copy.period()), placed));
    return call.send(WritePlanner.requests(placed, false, 0, false)).thenAccept(answers -> {});
  }

  /** The present time in microseconds, later than the timestamps of all writes made so far. */
  public long now(Call call) {
    return timestamp(call, 0, false);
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
    boolean ranked = false;
    for (Write write : writes) {
      lists |= write.change().addsToList();
      ranked |= write.table().layout().ranking() != null;
    }
    int lead = order == null ? 0 : order.lead();
    boolean even = ranked && channel.call().options().timestamp().isEmpty();
    long latest =
        reserved != Write.NO_TIMESTAMP
            ? reserved
            : timestamp(channel.call(), even ? lead + 1 : lead, lists);
    long timestamp = even ? even(latest) : latest;
    List<Write> ordered = order == null ? writes : order.writes(timestamp);
    WriteOperation operation =
        new WriteOperation(
            ordered, logged, timestamp, channel.call().options().timestamp().isPresent(), channel);
    CompletableFuture<Void> written =
        copies ? Futures.start(operation::run) : FirstAdds.run(operation, ordered, channel.call());
    CompletableFuture<Void> done = reporting(written, operation, ordered, copies);
    // Sums, which have timestamps of their own, are meant to lose to later ones.
    if (!even || copies || writes.get(0).ownTimestamp() != Write.NO_TIMESTAMP) {
      return done;
    }
    CompletableFuture<Void> checked =
        done.thenCompose(unused -> repeatIfOvertaken(ordered, timestamp, channel.call()));
    // A window that waits for the one before it must not be waited for in turn.
    if (channel.previous().isDone()) {
      inFlight.add(timestamp, checked);
    }
    return checked;
  }

  /** Takes note of work in several steps that has one reserved timestamp, and returns it. */
  public CompletableFuture<Void> asOneWrite(
      Table table, long reserved, CompletableFuture<Void> work) {
    if (table.layout().ranking() != null) {
      inFlight.add(even(reserved), work);
    }
    return work;
  }

  /** The timestamp that a write to a ranked table gets in place of one that was reserved. */
  public static long even(long timestamp) {
    return timestamp & ~1L;
  }

  /**
   * Whether writes to a table with this timestamp have taken so long that {@link LateWrites}
   * applies.
   */
  public static boolean mayBeOvertaken(Table table, long timestamp) {
    return FirstAdds.haveBegun(table)
        && table.catalog().clocks().micros() - timestamp > LateWrites.TOO_QUICK_TO_BE_OVERTAKEN;
  }

  /** Makes those of some acknowledged writes again that have lost to adds. */
  public CompletableFuture<Void> repeatIfOvertaken(List<Write> writes, long timestamp, Call call) {
    List<Write> slow = new ArrayList<>(0);
    for (Write write : writes) {
      if (!write.isRange() && mayBeOvertaken(write.table(), timestamp)) {
        slow.add(write.at(write.timestampOr(timestamp)));
      }
    }
    if (slow.isEmpty()) {
      return Futures.done();
    }
    return lateWrites
        .among(slow, call)
        .thenCompose(
            first -> {
              if (first.writes().isEmpty()) {
                return Futures.done();
              }
              long later = Math.min(now(call), first.beaten() + HEAD_START);
              // The second check leaves out the members that those writes have replaced.
              return call.awaitShared(inFlight.ended(timestamp, later), "the end of a later write")
                  .thenCompose(unused -> lateWrites.among(slow, call))
                  .thenCompose(second -> write(second.writes(), false, later, call));
            });
  }

  /** Tells the listener and the count of hot keys of an operation's writes, if they were sent. */
  private CompletableFuture<Void> reporting(
      CompletableFuture<Void> done, WriteOperation operation, List<Write> writes, boolean copies) {
    return Futures.andFinally(
        done,
        (unused, error) -> {
          for (Write write : operation.wasSent() ? writes : List.<Write>of()) {
            listener.accept(write);
            if (!copies) {
              write.table().countWrite(write.key(), write.rows().fixed());
            }
          }
        });
  }
}
