package io.saltpan.internal.score;

import io.saltpan.CallOptions;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.SchemaSource;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.ranking.AddsTable;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.RequestEngine;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the members that took adds checked by a {@link SettlingPass}, in the background.
 *
 * <p>An update marks its members as unsettled, under its writer's name, once their slots are
 * stored. The instance checks its own marks every few seconds, and then deletes them by their
 * timestamps. So that a crash leaves none behind, every instance that has the ranking open also
 * checks the marks of any writer once they are old.
 */
final class ScoreSettler {
  private static final Logger LOG = LoggerFactory.getLogger(ScoreSettler.class);
  private static final Duration PAUSE = Duration.ofSeconds(2);
  private static final Duration MIN_PATIENCE = Duration.ofSeconds(3);

  private static final int MAX_REMEMBERED = 32_768;

  private final ScoreAdder adder;
  private final RequestEngine engine;
  private final SettlingPass pass;
  private final Clocks clocks;

  /** A mark that takes longer than this to store is written again, since it may count as old. */
  private final long patience;

  /** The age at which any instance may check and delete a mark. Both are in microseconds. */
  private final long abandonedAfter;

  // Guarded by this.
  private final NavigableSet<Long> inFlight = new TreeSet<>();

  /**
   * The members that the next pass is known to check, which need no second mark until it starts.
   */
  private Set<MemberId> marked = new HashSet<>();

  private @Nullable String writer;
  private long markedSince;
  private long lastMark = Long.MIN_VALUE;
  private long settledUpTo = Long.MIN_VALUE;
  private CompletableFuture<?> running = Futures.done();
  private boolean stopped;

  // Only the turn of the timer that is under way touches these.
  private volatile long nextSweep = Long.MIN_VALUE;
  private volatile boolean failing;

  ScoreSettler(ScoreAdder adder, RequestEngine engine, CallOptions options) {
    LayoutSettings settings = adder.table.layout().settings();
    this.adder = adder;
    this.engine = engine;
    this.pass = new SettlingPass(adder, engine, options);
    this.clocks = adder.table.catalog().clocks();
    this.patience = Math.max(settings.lease().toNanos(), MIN_PATIENCE.toNanos()) / 1000;
    this.abandonedAfter = 2 * patience + settings.skewMicros();
  }

  /** Marks members whose slots have been stored. */
  CompletableFuture<Void> mark(
      List<MemberId> members, WriterLease.Turn turn, AddsTable adds, Call call) {
    return Futures.repeat(() -> markOnce(members, turn, adds, call));
  }

  /** Says whether that took so long that it has to be done again. */
  private CompletableFuture<Boolean> markOnce(
      List<MemberId> members, WriterLease.Turn turn, AddsTable adds, Call call) {
    Map<ByteBuffer, List<ByteBuffer>> primaryKeys = new HashMap<>();
    List<Request> requests = new ArrayList<>(2);
    Set<MemberId> known;
    long timestamp;
    synchronized (this) {
      long now = clocks.micros();
      if (!turn.slot().equals(writer) || now - markedSince > patience) {
        writer = turn.slot();
        forgetMarked();
      }
      known = marked;
      members.stream()
          .filter(member -> !known.contains(member))
          .forEach(member -> primaryKeys.put(member.hash(), member.primaryKey()));
      if (primaryKeys.isEmpty()) {
        return CompletableFuture.completedFuture(false);
      }
      timestamp = Math.max(Math.max(turn.timestamp(), now), lastMark + 1);
      lastMark = timestamp;
      inFlight.add(timestamp);
      if (known.isEmpty()) {
        requests.add(adds.putWriter(turn.slot(), timestamp));
      }
    }
    requests.add(adds.putUnsettled(turn.slot(), primaryKeys, timestamp));
    return Futures.andFinally(
            Futures.start(() -> call.send(requests)),
            (answers, error) -> {
              synchronized (this) {
                inFlight.remove(timestamp);
                if (error == null && known.size() < MAX_REMEMBERED) {
                  known.addAll(members);
                }
              }
            })
        .thenApply(answers -> clocks.micros() - timestamp > patience);
  }

  /** Marks that are on their way go on to the old set, which nobody asks any more. */
  private synchronized void forgetMarked() {
    marked = new HashSet<>();
    markedSince = clocks.micros();
  }

  void start() {
    engine.threads().after(PAUSE, () -> engine.threads().work(this::runOnce));
  }

  synchronized void stop() {
    stopped = true;
  }

  /** Stops, and checks the marks that are left. */
  synchronized CompletableFuture<Void> finish() {
    stopped = true;
    return running
        .handle((unused, error) -> true)
        .thenComposeAsync(unused -> settleOwn(), engine.threads().workers());
  }

  private void runOnce() {
    CompletableFuture<Void> done = new CompletableFuture<>();
    synchronized (this) {
      if (stopped) {
        return;
      }
      running = done;
    }
    Futures.onEnd(
        Futures.start(() -> settleOwn().thenCompose(unused -> sweepIfDue())),
        (unused, error) -> {
          report(error);
          done.complete(null);
          start();
        });
  }

  private CompletableFuture<Void> settleOwn() {
    String name;
    long upTo;
    synchronized (this) {
      name = writer;
      upTo = inFlight.isEmpty() ? lastMark : inFlight.first() - 1;
      if (name == null || upTo <= settledUpTo || !hasTables()) {
        return Futures.done();
      }
      forgetMarked();
    }
    return pass.settle(name, upTo)
        .thenRun(
            () -> {
              synchronized (this) {
                settledUpTo = upTo;
              }
            });
  }

  private CompletableFuture<Void> sweepIfDue() {
    long now = clocks.micros();
    if (now < nextSweep || !hasTables()) {
      return Futures.done();
    }
    nextSweep = now + patience;
    return pass.settleAllWriters(now - abandonedAfter);
  }

  /** Nothing can be settled before the first add, or after one of the tables was dropped. */
  private boolean hasTables() {
    SchemaSource schema = adder.table.catalog().schema();
    return schema.problem() == null && schema.snapshot().takesAdds();
  }

  /** A role that only reads cannot settle, and leaves that to the instances that add. */
  private void report(@Nullable Throwable error) {
    boolean adds;
    synchronized (this) {
      adds = writer != null && !stopped;
    }
    if (error != null && adds && !failing) {
      LOG.warn(
          "{}: recent adds cannot be checked against all data centres yet, so scores may lack some. This is tried again. {}",
          adder.table.name(),
          error.getMessage());
    } else if (error != null) {
      LOG.debug("{}: not settled: {}", adder.table.name(), error.getMessage());
    }
    failing = error != null;
  }
}
