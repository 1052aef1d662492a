package io.saltpan.autoresize;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Instances;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.awaitility.core.ConditionFactory;

/** Tables of chat messages for the tests of autoResize, and steady writers to them. */
final class Messages implements AutoCloseable {
  static final Duration DAY = Duration.ofDays(1);
  private static final String COLUMNS = "channel text, at timestamp, id int, text text";

  /**
   * JUnit starts another test whenever one waits for a future, and all at once would swamp the
   * node.
   */
  private static final Semaphore TURNS = new Semaphore(4);

  record Message(String channel, Instant at, int id, String text) {}

  final MovableClock clock = MovableClock.atNoon();
  final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  final Instances instances = new Instances();
  final Twin<Message> twin;
  private final boolean periods;
  private final AtomicInteger ids = new AtomicInteger();
  private final Queue<Message> written = new ConcurrentLinkedQueue<>();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final List<ScheduledExecutorService> writers = new ArrayList<>();

  Messages(boolean periods) {
    TURNS.acquireUninterruptibly();
    this.periods = periods;
    this.twin =
        Twin.create(
            Message.class,
            COLUMNS,
            "channel",
            periods ? "day text, bucket int" : "bucket int",
            "at DESC, id DESC");
  }

  /** The table's builder, on a new instance. */
  TableBuilder<Message> table() {
    return tableIn(instance());
  }

  Saltpan instance() {
    return instances.closing(
        Instances.quick(SESSION)
            .layoutLease(Duration.ofSeconds(1))
            .clock(clock)
            .metrics(meters)
            .build());
  }

  TableBuilder<Message> tableIn(Saltpan pan) {
    TableBuilder<Message> table = twin.in(pan).buckets("bucket", 1);
    return periods ? table.timeBuckets("day", "at", DAY).retention(DAY.multipliedBy(3)) : table;
  }

  Message next(String channel) {
    return new Message(channel, clock.instant(), ids.incrementAndGet(), "hello");
  }

  /** Puts new rows of a channel at a steady rate, until {@link #stop}. */
  void write(BucketedTable<Message> table, String channel, int perSecond) {
    repeat(perSecond, () -> next(channel), table::putAsync);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Failures are collected.
  void repeat(int perSecond, Supplier<Message> rows, Function<Message, CompletionStage<?>> write) {
    ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
    writers.add(writer);
    writer.scheduleAtFixedRate(
        () -> {
          Message row = rows.get();
          try {
            write.apply(row).toCompletableFuture().join();
            written.add(row);
          } catch (RuntimeException e) {
            failures.add(e);
          }
        },
        0,
        1000 / perSecond,
        TimeUnit.MILLISECONDS);
  }

  void stop() {
    writers.forEach(ExecutorService::shutdown);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> writers.stream().allMatch(ExecutorService::isTerminated));
  }

  /**
   * Stops the writers, and checks that no call has failed and that some channels have all their
   * rows.
   */
  void assertNothingLost(BucketedTable<Message> table, String... channels) {
    stop();
    assertThat(failures).extracting(Throwable::getMessage).isEmpty();
    twin.insert(List.copyOf(written));
    written.clear();
    for (String channel : channels) {
      assertThat(table.query(channel).stream())
          .isNotEmpty()
          .isEqualTo(twin.select("channel = ?", channel));
    }
  }

  /** How many decisions with a reason all instances have counted. */
  double decisions(String reason) {
    return meters.find("saltpan.autoresize.decisions").tag("reason", reason).counters().stream()
        .mapToDouble(Counter::count)
        .sum();
  }

  void awaitDecision(String reason) {
    soon().until(() -> decisions(reason) > 0);
  }

  void awaitNoMove() {
    soon().until(() -> !definition().containsKey("move-phase"));
  }

  Map<String, String> definition() {
    return Resizing.definitionOf(twin.salted());
  }

  /** The buckets that a hot channel has in the current period. */
  static int bucketsOf(BucketedTable<Message> table, String channel) {
    return table.hotKeys().stream()
        .filter(hot -> hot.key().equals(List.of(channel)))
        .findAny()
        .orElseThrow()
        .buckets();
  }

  static ConditionFactory soon() {
    return await().atMost(Duration.ofSeconds(60)).pollInterval(Duration.ofMillis(100));
  }

  @Override
  public void close() {
    try {
      stop();
      instances.close();
    } finally {
      TURNS.release();
    }
  }
}
