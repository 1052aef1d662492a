package io.saltpan.faults;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.LocalCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Steady writes and paged reads on three real nodes, with the driver's and Saltpan's defaults. */
@Tag("soak")
class ThreeNodeTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  record Entry(String feed, int seq, String body) {}

  @Test
  void nothingIsLostOrWrongWhileNodesDieAndFreeze() throws InterruptedException {
    try (LocalCluster cluster = LocalCluster.start(3)) {
      cluster.changeSchema(
          "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}",
          "CREATE TABLE ks.feeds (feed text, bucket int, seq int, body text, PRIMARY KEY ((feed, bucket), seq))");
      try (CqlSession session = cluster.sessionBuilder().build();
          Saltpan pan = Saltpan.builder(session).build()) {
        BucketedTable<Entry> feeds =
            pan.table("ks.feeds", Entry.class)
                .buckets("bucket", 8)
                .options(CallOptions.none().withConsistency(LOCAL_QUORUM))
                .open();
        Traffic traffic = new Traffic(feeds);
        try {
          killAndRestartOne(cluster, session, traffic);
          cluster.node(1).freeze();
          traffic.awaitProgress();
          loseASecond(cluster, feeds, traffic);
        } finally {
          traffic.stop();
        }

        // What is left is the node that was killed and the one that was frozen.
        for (Feed feed : traffic.feeds) {
          await()
              .atMost(PATIENCE)
              .ignoreExceptionsInstanceOf(SaltpanException.class)
              .until(() -> feeds.query(feed.name).stream().toList(), feed::check);
        }
        assertThat(traffic.wrong).isEmpty();
      }
    }
  }

  private static void killAndRestartOne(LocalCluster cluster, CqlSession session, Traffic traffic) {
    traffic.awaitProgress();
    cluster.node(0).kill();
    traffic.awaitProgress();
    cluster.node(0).restart();
    await().atMost(PATIENCE).until(() -> cluster.node(0).in(session).getOpenConnections() > 0);
    traffic.awaitProgress();
    assertThat(traffic.failures).as("calls that failed around the kill").isEmpty();
  }

  private static void loseASecond(
      LocalCluster cluster, BucketedTable<Entry> feeds, Traffic traffic) {
    cluster.node(2).kill();
    Duration deadline = Duration.ofSeconds(3);
    BucketedTable<Entry> hasty = feeds.with(CallOptions.none().withDeadline(deadline));
    List<CompletionStage<?>> calls = new ArrayList<>();
    for (int i = 0; i < 30; i++) {
      calls.add(hasty.putAsync(Feed.entry("outage", i)));
      calls.add(hasty.query("outage").firstAsync(1 + i));
    }
    // Without the deadline, the driver's timeouts and the retries would take over eight seconds.
    await()
        .atMost(deadline.multipliedBy(2))
        .until(() -> calls.stream().allMatch(call -> call.toCompletableFuture().isDone()));
    for (CompletionStage<?> call : calls) {
      assertThat(call)
          .failsWithin(Duration.ZERO)
          .withThrowableOfType(ExecutionException.class)
          .withCauseInstanceOf(SaltpanException.class);
    }

    cluster.node(1).thaw();
    traffic.awaitProgress();
  }

  /** A key that gains entry n at step n, and loses entry n - 3 at every fifth. */
  private static final class Feed {
    final String name;
    volatile int acknowledged;

    Feed(String name) {
      this.name = name;
    }

    static Entry entry(String feed, int seq) {
      return new Entry(feed, seq, feed + " says " + seq);
    }

    /** A step that fails is taken again by the next call. */
    void step(BucketedTable<Entry> table) {
      int step = acknowledged + 1;
      table.put(entry(name, step));
      if (step % 5 == 0) {
        table.delete(name, step - 3);
      }
      acknowledged = step;
    }

    void readRecent(BucketedTable<Entry> table) {
      int known = acknowledged;
      int from = Math.max(1, known - 100);
      Query<Entry> recent = table.query(name).gte("seq", from);
      Page<Entry> page = recent.first(30);
      List<Entry> rows = new ArrayList<>(page.items());
      while (page.nextCursor().isPresent()) {
        assertThat(page.items()).hasSize(30);
        page = recent.after(page.nextCursor().orElseThrow()).first(30);
        rows.addAll(page.items());
      }
      check(rows, from, known);
    }

    boolean check(List<Entry> all) {
      check(all, 1, acknowledged);
      return true;
    }

    /** Only the steps that were taken during the read may or may not show. */
    private void check(List<Entry> rows, int from, int known) {
      int attempted = acknowledged + 1;
      assertThat(rows)
          .isSortedAccordingTo(Comparator.comparingInt(Entry::seq))
          .doesNotHaveDuplicates()
          .allMatch(row -> row.equals(entry(name, row.seq())))
          .allMatch(row -> row.seq() >= from && row.seq() <= attempted)
          .noneMatch(row -> isDeletedBy(known, row.seq()))
          .containsAll(
              IntStream.rangeClosed(from, known)
                  .filter(seq -> !isDeletedBy(attempted, seq))
                  .mapToObj(seq -> entry(name, seq))
                  .toList());
    }

    private static boolean isDeletedBy(int step, int seq) {
      return (seq + 3) % 5 == 0 && seq + 3 <= step;
    }
  }

  /** A writer and a reader for each of a few feeds. */
  private static final class Traffic {
    private static final Duration PACE = Duration.ofMillis(40);

    final List<Feed> feeds = List.of(new Feed("a"), new Feed("b"), new Feed("c"));
    final Queue<SaltpanException> failures = new ConcurrentLinkedQueue<>();
    final Queue<Throwable> wrong = new ConcurrentLinkedQueue<>();
    private final List<Thread> threads = new ArrayList<>();
    private final List<AtomicInteger> rounds = new ArrayList<>();
    private volatile boolean stopped;

    Traffic(BucketedTable<Entry> table) {
      for (Feed feed : feeds) {
        repeat(PACE, () -> feed.step(table));
        repeat(PACE.multipliedBy(6), () -> feed.readRecent(table));
      }
    }

    private void repeat(Duration pause, Runnable action) {
      AtomicInteger done = new AtomicInteger();
      Thread thread =
          new Thread(
              () -> {
                while (!stopped) {
                  try {
                    action.run();
                    done.incrementAndGet();
                  } catch (SaltpanException e) {
                    failures.add(e);
                  } catch (RuntimeException | AssertionError e) {
                    wrong.add(e);
                  }
                  LockSupport.parkNanos(pause.toNanos());
                }
              });
      rounds.add(done);
      threads.add(thread);
      thread.start();
    }

    /** Waits until every writer and reader has succeeded several more times. */
    void awaitProgress() {
      rounds.forEach(done -> done.set(0));
      await()
          .atMost(PATIENCE)
          .until(() -> !wrong.isEmpty() || rounds.stream().allMatch(done -> done.get() >= 8));
      assertThat(wrong).isEmpty();
    }

    void stop() throws InterruptedException {
      stopped = true;
      for (Thread thread : threads) {
        thread.join();
      }
    }
  }
}
