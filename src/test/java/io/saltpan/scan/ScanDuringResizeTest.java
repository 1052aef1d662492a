package io.saltpan.scan;

import static io.saltpan.scan.Events.ALL;
import static io.saltpan.scan.Events.daily;
import static io.saltpan.scan.Events.daysAgo;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.crashWhen;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Periods;
import io.saltpan.Resize;
import io.saltpan.SaltpanException;
import io.saltpan.Scan;
import io.saltpan.ScanPage;
import io.saltpan.scan.Events.Event;
import io.saltpan.testing.Instances;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.ScanProgress;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** One instance resizes, and another scans. Every scan must give each row once. */
class ScanDuringResizeTest {
  @AutoClose private final Instances instances = new Instances();

  private final String name = Events.table();
  private final BucketedTable<Event> table = daily(instances.start(), name).open();
  private final Script script = new Script(SESSION);
  private final Scan<Event> scan =
      daily(instances.start(script.session()), name)
          .open()
          .with(CallOptions.none().withDeadline(Duration.ofMinutes(2)))
          .scan();

  private final List<ScanProgress<Event>> running = new ArrayList<>();

  @BeforeEach
  void fill() {
    table.putAll(ALL);
  }

  /**
   * Starts a scan on the resizing instance, and reads a page of each split of every scan so far.
   */
  private void startAndAdvance(int splits) {
    running.add(new ScanProgress<>(table.scan().splits(splits)));
    running.forEach(each -> each.advance(scan, 7));
  }

  /** Runs a resize, and starts and advances scans as it enters each phase. */
  private void runBesideScans(Resize resize, int splits) {
    Set<String> phases = new HashSet<>();
    resize
        .onProgress(
            progress -> {
              if (phases.add(progress.phase())) {
                startAndAdvance(splits);
              }
            })
        .run();
    assertThat(phases).contains("announced", "copying", "switched", "retiring", "done");
  }

  private void assertAllExact() {
    for (ScanProgress<Event> each : running) {
      assertThat(each.withStreamedRest(scan)).containsExactlyInAnyOrderElementsOf(ALL);
    }
    assertThat(running.get(0).finishInPages(scan, 9)).containsExactlyInAnyOrderElementsOf(ALL);
  }

  @Test
  @Execution(CONCURRENT)
  void anyNumberOfSplitsFollowAKeyThatIsResized() {
    startAndAdvance(17);
    ScanProgress<Event> unread = new ScanProgress<>(scan.splits(17));

    runBesideScans(table.resize(5).forKey("k0").from(daysAgo(1)), 2);

    assertAllExact();
    assertThat(unread.finishInPages(scan, 4)).containsExactlyInAnyOrderElementsOf(ALL);
  }

  @Test
  @Execution(CONCURRENT)
  void aFewSplitsFollowResizesOfAllKeys() {
    startAndAdvance(1);
    Iterator<Event> stream = scan.stream().iterator();
    List<Event> streamed = new ArrayList<>(List.of(stream.next()));

    runBesideScans(table.resize(4).allKeys().from(daysAgo(1)), 2);
    table.resize(1).allKeys().allPeriods().run();

    running.get(1).advance(scan, 7).divide(scan, 2);
    assertAllExact();
    stream.forEachRemaining(streamed::add);
    assertThat(streamed).containsExactlyInAnyOrderElementsOf(ALL);
  }

  @Test
  @Execution(CONCURRENT)
  void manySplitsFailOnlyOnceAResizeOfAllKeysRetiresTheirRange() {
    List<String> unswitched = scan.splits(1);
    ScanProgress<Event> before = new ScanProgress<Event>(scan.splits(17)).advance(scan, 2);
    Resize resize = table.resize(4).allKeys().allPeriods();
    assertThatThrownBy(resize.onProgress(crashWhen(Resizing.in("switched")))::run)
        .isInstanceOf(Resizing.Crash.class);
    assertThat(before.withStreamedRest(scan)).containsExactlyInAnyOrderElementsOf(ALL);
    await().until(() -> !scan.splits(1).equals(unswitched));
    ScanProgress<Event> after = new ScanProgress<Event>(scan.splits(17)).advance(scan, 2);

    resize.run();

    assertThatThrownBy(() -> before.withStreamedRest(scan))
        .isExactlyInstanceOf(SaltpanException.class)
        .hasMessageStartingWith(name + ": ")
        .hasMessageContaining("Start the scan again");
    assertThat(after.withStreamedRest(scan)).containsExactlyInAnyOrderElementsOf(ALL);
  }

  @Test
  @Execution(CONCURRENT)
  void aCancelledResizeLeavesEveryScanExact() {
    startAndAdvance(17);
    Resize resize = table.resize(4).allKeys().allPeriods();
    assertThatThrownBy(
            resize.rowsPerSecond(100).onProgress(crashWhen(progress -> progress.rows() > 0))::run)
        .isInstanceOf(Resizing.Crash.class);
    assertThat(SESSION.execute("SELECT count(*) FROM " + name).one().getLong(0))
        .isGreaterThan(ALL.size());
    startAndAdvance(2);
    assertThat(scan.stream()).containsExactlyInAnyOrderElementsOf(ALL);

    resize.cancel();

    assertAllExact();
  }

  @Test
  @Execution(CONCURRENT)
  void anAnswerFromAfterTheOldRangeWasDeletedDoesNotCount() {
    AtomicBoolean held = new AtomicBoolean();
    CompletableFuture<Void> resized = new CompletableFuture<>();
    // Holds the request that reaches the end, so that no later one notices the new layout.
    Events.replyToReads(
        script,
        name,
        sent ->
            sent.statement().getPageSize() < ALL.size() || held.getAndSet(true)
                ? sent.execute()
                : resized.thenCompose(unused -> sent.execute()));
    CompletableFuture<ScanPage<Event>> page = scan.firstAsync(1000).toCompletableFuture();
    await().untilTrue(held);

    table.resize(4).allKeys().allPeriods().run();
    resized.complete(null);

    assertThat(page.join().items()).containsExactlyInAnyOrderElementsOf(ALL);
  }

  @Test
  @Execution(CONCURRENT)
  void aMovedPartitionComesOnceThoughTwoPeriodsHaveItsValue() {
    MovableClock clock = new MovableClock(Events.NOW);
    BucketedTable<Event> yearless =
        instances
            .closing(Instances.quick(SESSION).clock(clock).build())
            .table(Events.table(), Event.class)
            .buckets("bucket", 2)
            .timeBuckets("day", "at", Periods.every(Duration.ofDays(1)).formatted("MMdd"))
            .earliest(daysAgo(4))
            .open();
    yearless.putAll(ALL);
    ScanProgress<Event> unread = new ScanProgress<>(yearless.scan().splits(2));
    yearless.resize(3).forKey("k0").allPeriods().run();

    clock.advance(Duration.ofDays(370));

    assertThat(unread.withStreamedRest(yearless.scan())).containsExactlyInAnyOrderElementsOf(ALL);
  }
}
