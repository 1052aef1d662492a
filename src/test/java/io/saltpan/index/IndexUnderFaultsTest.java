package io.saltpan.index;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.BucketedTable;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Rig;
import io.saltpan.index.Inbox.Message;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writers that lose replies and crash, beside a backfill and a resize. */
@Timeout(180)
class IndexUnderFaultsTest {
  private static final int USERS = 12;
  private static final int DAYS = 1500;
  private static final Duration PAUSE = Duration.ofMillis(25);

  private final Inbox inbox = new Inbox();
  private final Set<Message> acknowledged = ConcurrentHashMap.newKeySet();
  private final Set<Message> attempted = ConcurrentHashMap.newKeySet();
  private final AtomicInteger ids = new AtomicInteger();
  private final AtomicInteger crashes = new AtomicInteger();
  private final AtomicBoolean stopped = new AtomicBoolean();

  @AfterEach
  void close() {
    stopped.set(true);
    inbox.close();
  }

  @Test
  void noAcknowledgedRowIsMissed() throws Exception {
    run(1);
  }

  @Tag("soak")
  @ParameterizedTest
  @ValueSource(longs = {2, 3, 4, 5, 6, 7, 8, 9})
  void norWithOtherSeeds(long seed) throws Exception {
    run(seed);
  }

  private void run(long seed) throws Exception {
    BucketedTable<Message> admin = inbox.open(all -> all).table();
    inbox.put(admin, "oldest", IntStream.of(DAYS));
    ExecutorService threads = Executors.newFixedThreadPool(3);
    try {
      List<Future<?>> writers =
          IntStream.range(0, 3)
              .<Future<?>>mapToObj(i -> threads.submit(() -> write(new Random(seed * 3 + i))))
              .toList();
      awaitWrites();
      admin.indexPeriods().onProgress(progress -> awaitWrites()).run();
      assertNoneIsMissed(admin);
      admin.resize(3).allKeys().allPeriods().run();
      assertNoneIsMissed(admin);
      Rig.eventually().until(() -> crashes.get() > 0);
      stopped.set(true);
      for (Future<?> writer : writers) {
        writer.get();
      }
    } finally {
      threads.shutdownNow();
    }
    assertNoneIsMissed(inbox.open(all -> all).table());
  }

  private void awaitWrites() {
    int before = acknowledged.size();
    Rig.eventually().until(() -> acknowledged.size() > before + 10);
  }

  private void assertNoneIsMissed(BucketedTable<Message> table) {
    for (int i = 0; i < USERS; i++) {
      String user = "user " + i;
      Set<Message> missed =
          acknowledged.stream()
              .filter(row -> row.user().equals(user))
              .collect(Collectors.toCollection(HashSet::new));
      List<Message> found =
          (i % 2 == 0 ? table.query(user) : table.query(user).reversed()).stream().toList();
      found.forEach(missed::remove);
      assertThat(missed).as(user).isEmpty();
      assertThat(found).doesNotHaveDuplicates().allMatch(attempted::contains);
    }
  }

  /** Runs one instance after another. None has been told of the index. */
  private void write(Random random) {
    while (!stopped.get()) {
      Inbox.Instance instance = inbox.open(all -> all);
      Random faults = new Random(random.nextLong());
      AtomicBoolean crashed = new AtomicBoolean();
      instance.script().reply(sent -> withFaults(sent, faults, crashed));
      while (!stopped.get() && !crashed.get()) {
        writeSome(instance, random);
        // Faster writers would only give the backfill and the resize more to get through.
        LockSupport.parkNanos(PAUSE.toNanos());
      }
      instance.pan().close();
    }
  }

  /** A crash comes after an entry is stored, and before its row is sent. */
  private CompletableFuture<AsyncResultSet> withFaults(
      Script.Sent sent, Random faults, AtomicBoolean crashed) {
    int roll = faults.nextInt(100);
    if (crashed.get()) {
      return CompletableFuture.failedFuture(Errors.invalid("the process has died"));
    } else if (roll < 2 && Inbox.isForIndex(sent)) {
      crashed.set(true);
      crashes.incrementAndGet();
    }
    return roll < 88
        ? sent.execute()
        : roll < 94 ? Errors.lose(sent) : CompletableFuture.failedFuture(Errors.timeout());
  }

  private void writeSome(Inbox.Instance instance, Random random) {
    List<Message> rows =
        Stream.generate(
                () ->
                    new Message(
                        "user " + random.nextInt(USERS),
                        inbox.daysAgo("", random.nextInt(DAYS)).at(),
                        ids.incrementAndGet(),
                        ""))
            .limit(1 + random.nextInt(2))
            .toList();
    attempted.addAll(rows);
    BucketedTable<Message> table = instance.table();
    try {
      if (rows.size() == 1) {
        table.put(rows.get(0));
      } else if (random.nextBoolean()) {
        table.putAll(rows);
      } else {
        instance.pan().batch().put(table, rows.get(0)).put(table, rows.get(1)).run();
      }
      acknowledged.addAll(rows);
    } catch (SaltpanException failed) {
      // Such rows may or may not be stored, and are among the attempted ones.
    }
  }
}
