package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.faults.Errors;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Adds in bursts, under tight limits, through restarts, and to tables of unusual shapes. */
@Tag("soak")
class AddsUnderLoadTest {
  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private static int total(String table) {
    return SESSION.execute("SELECT sum(score) FROM " + table).one().getInt(0);
  }

  /** Another call holds the only permit of the bulkhead throughout. */
  @Test
  void addsAreSettledWhileTheBulkheadIsFull() {
    String table = Db.table(PLAYERS);
    Script script = new Script(SESSION);
    BulkheadRegistry bulkheads =
        BulkheadRegistry.of(BulkheadConfig.custom().maxConcurrentCalls(1).build());
    Ranking<Player> ranking =
        open(
            instances.closing(Instances.quick(script.session()).bulkheads(bulkheads).build()),
            table);
    ranking.add(1, "b", 1);
    AtomicBoolean failed = new AtomicBoolean();
    script.reply(
        sent ->
            sent.cql().startsWith("INSERT") && !failed.getAndSet(true)
                ? CompletableFuture.failedFuture(Errors.invalid("refused"))
                : sent.execute());
    assertThatThrownBy(() -> ranking.add(2, "b", 1)).isInstanceOf(SaltpanException.class);
    bulkheads.getAllBulkheads().forEach(Bulkhead::acquirePermission);

    await().until(() -> total(table) == 3);
  }

  @Test
  void addsAndSettlingKeepWithinGuardrails() {
    SecuredNode node =
        instances.closing(
            SecuredNode.start(
                Map.of(
                    "permissions_validity",
                    "10s",
                    "roles_validity",
                    "10s",
                    "page_size_fail_threshold",
                    "200",
                    "in_select_cartesian_product_fail_threshold",
                    "3",
                    "partition_keys_in_select_fail_threshold",
                    "1",
                    "items_per_collection_fail_threshold",
                    "20",
                    "write_consistency_levels_disallowed",
                    "[ANY, EACH_QUORUM]",
                    "read_consistency_levels_disallowed",
                    "[EACH_QUORUM]")));
    String keyspace = node.createKeyspace();
    String table = keyspace + ".players";
    node.admin().execute("CREATE TABLE " + table + " " + PLAYERS);
    String role = node.createRole("ALL ON KEYSPACE " + keyspace);
    CqlSession session =
        instances.closing(
            node.connect(
                role, options -> options.withInt(DefaultDriverOption.REQUEST_PAGE_SIZE, 200)));
    Ranking<Player> ranking =
        open(instances.start(session), table)
            .with(CallOptions.none().withDeadline(Duration.ofMinutes(1)));

    IntStream.range(0, 1200)
        .mapToObj(
            i ->
                ranking
                    .from("s" + i / 40, i)
                    .addAsync(1, "b", i % 2 == 0 ? 0 : i)
                    .toCompletableFuture())
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(ranking.get("b", 0).orElseThrow().score()).isEqualTo(600);
    assertThat(ranking.query("b").count()).isEqualTo(601);
    String unsettled =
        "SELECT value FROM " + table + "_ranking_adds WHERE shard = -2 ALLOW FILTERING";
    await().atMost(Duration.ofMinutes(1)).until(() -> session.execute(unsettled).one() == null);
  }

  /** The consumer sends a window of events at once, and goes on from the first that failed. */
  @Test
  void everyEventCountsOnceThroughOverloadDeadlinesCancellationAndRestarts() {
    String table = Db.table(PLAYERS);
    Random random = new Random(1);
    int events = 1500;
    int next = 0;
    Saltpan pan = null;
    Ranking<Player> ranking = null;
    for (int round = 0; next < events; round++) {
      assertThat(round).isLessThan(500);
      if (pan == null) {
        pan =
            instances.closing(
                Instances.quick(SESSION)
                    .maxRequests(8)
                    .maxQueued(24)
                    .bulkheads(
                        BulkheadRegistry.of(BulkheadConfig.custom().maxConcurrentCalls(4).build()))
                    .build());
        ranking = open(pan, table);
      }
      List<CompletableFuture<Void>> window = new ArrayList<>();
      for (int i = next; i < Math.min(events, next + 200); i++) {
        Ranking<Player> handle =
            random.nextInt(200) == 0
                ? ranking.with(CallOptions.none().withDeadline(Duration.ofMillis(1)))
                : ranking;
        window.add(
            handle.from("sales", i).addAsync(1, "b" + i / 10 % 5, i % 7).toCompletableFuture());
      }
      if (round % 2 == 0) {
        window.get(random.nextInt(window.size())).cancel(false);
      }
      if (round % 10 == 9) {
        pan.close();
        pan = null;
      }
      List<Boolean> stored =
          window.stream().map(add -> add.handle((v, e) -> e == null).join()).toList();
      next += stored.contains(false) ? stored.indexOf(false) : stored.size();
    }
    assertThat(total(table)).isEqualTo(events);
  }

  @Test
  void addsToCompositeKeysDecimalMembersAndUnusualScores() {
    record Lap(String track, int year, BigDecimal weight, String driver, BigInteger time) {}
    String laps =
        Db.table(
            "(track text, year int, bucket int, weight decimal, driver text, time varint, PRIMARY KEY ((track, bucket, year), weight, driver)) WITH CLUSTERING ORDER BY (weight DESC, driver ASC)");
    Ranking<Lap> lowest =
        instances
            .start()
            .table(laps, Lap.class)
            .buckets("bucket", 3)
            .cacheFor(Duration.ofMinutes(1))
            .openRankingLowestFirst("time");
    lowest.add(300, "spa", 2020, new BigDecimal("1.0"), "");
    lowest.add(200, "spa", 2020, BigDecimal.TEN, "bo");
    assertThat(lowest.query("spa", 2020).first(5).items())
        .extracting(Lap::driver)
        .containsExactly("bo", "");
    List.of("1", "1.00", "1.000").stream()
        .map(
            weight ->
                lowest
                    .addAsync(-150, "spa", 2020, new BigDecimal(weight), "")
                    .toCompletableFuture())
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(lowest.query("spa", 2020).first(5).items())
        .extracting(lap -> lap.time().intValue())
        .containsExactly(-150, 200);

    record Star(String board, int id, byte stars) {}
    String plain = Db.table("(board text, id int, stars tinyint, PRIMARY KEY (board, id))");
    String own =
        Db.table(
            "(board text, bucket int, id int, stars tinyint, PRIMARY KEY ((board, bucket), id))");
    Saltpan pan = instances.start();
    for (Ranking<Star> stars :
        List.of(
            pan.table(plain, Star.class).openRanking("stars"),
            pan.table(own, Star.class)
                .buckets("bucket", 5, 6, "parity", id -> 5 + (Integer) id.get(0) % 2)
                .openRanking("stars"))) {
      stars.add(127, "b", 1);
      stars.add(-128, "b", 2);
      stars.add(-255, "b", 1);
      stars.add(255, "b", 2);
      assertThat(stars.query("b").first(5).items())
          .containsExactly(new Star("b", 2, (byte) 127), new Star("b", 1, (byte) -128));
    }
  }

  @Test
  void addsGoOnFromBatchesAndPutAll() {
    String table = Db.table(PLAYERS);
    Saltpan pan = instances.start();
    Ranking<Player> ranking = open(pan, table);
    var plain = pan.table(table, Player.class).buckets("bucket", 4).open();
    for (int round = 1; round <= 3; round++) {
      ranking.add(1, "b", 1);
      ranking.add(1, "b", 2);
      pan.batch()
          .put(plain, new Player("b", 1, "x", 10))
          .update(plain.update("b", 1).set("name", "y"))
          .delete(plain, "b", 2)
          .run();
      ranking.putAll(IntStream.range(3, 2003).mapToObj(i -> new Player("b", i, "z", 1)).toList());
      ranking.add(1, "b", 1);
      ranking.add(1, "b", 2);
      ranking.add(1, "b", 3);
      assertThat(total(table)).isEqualTo(11 + 1 + 2001);
    }
  }
}
