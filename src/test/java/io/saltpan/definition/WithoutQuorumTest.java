package io.saltpan.definition;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Sessions.answering;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import com.datastax.oss.driver.api.core.servererrors.UnavailableException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Which answers of a lone replica an instance believes. The quorum's failure is scripted. */
class WithoutQuorumTest {
  private static final String LAYOUTS = Db.KEYSPACE + ".saltpan_layouts";

  private final Instances instances = new Instances();
  private final String table = Db.table(ITEMS);
  private final String where =
      " WHERE table_name = '" + table.substring(table.indexOf('.') + 1) + "'";
  private final List<String> reads = new CopyOnWriteArrayList<>();
  private final AtomicInteger repeatedQuorumReads = new AtomicInteger();
  private volatile boolean quorum = true;
  private volatile boolean allReplicas = true;
  private volatile boolean mayModify = true;

  private final CqlSession session =
      answering(
          SESSION,
          statement -> {
            if (!(statement instanceof SimpleStatement simple)
                || !simple.getQuery().contains("saltpan_layouts")) {
              return null;
            }
            ConsistencyLevel level = simple.getConsistencyLevel();
            if (!quorum
                && simple.getNode() != null
                && ConsistencyLevel.LOCAL_QUORUM.equals(level)) {
              repeatedQuorumReads.incrementAndGet();
            }
            if (!mayModify && !simple.getQuery().startsWith("SELECT")) {
              return CompletableFuture.failedFuture(new UnauthorizedException(null, "no MODIFY"));
            }
            if ((!quorum && !ConsistencyLevel.ONE.equals(level))
                || (!allReplicas && ConsistencyLevel.ALL.equals(level))) {
              return CompletableFuture.failedFuture(new UnavailableException(null, level, 2, 1));
            }
            return SESSION
                .executeAsync(simple)
                .whenComplete((answer, error) -> reads.add(simple.getQuery()));
          });

  @AfterEach
  void close() {
    instances.close();
  }

  private BucketedTable<Item> open(Saltpan pan) {
    return pan.table(table, Item.class).buckets("bucket", 2).open();
  }

  private Map<String, String> cell() {
    return SESSION
        .execute("SELECT bucketing FROM " + LAYOUTS + where)
        .one()
        .getMap(0, String.class, String.class);
  }

  private void store(Map<String, String> cell) {
    SESSION.execute(
        "UPDATE " + LAYOUTS + " SET bucketing = ?, revision = ?" + where + " IF EXISTS",
        cell,
        UUID.fromString(cell.get("revision")));
  }

  private void awaitReads(int count) {
    reads.clear();
    await().until(() -> reads.size() >= count);
  }

  private static void assertStops(BucketedTable<Item> items, String why) {
    await()
        .untilAsserted(
            () -> assertThatThrownBy(() -> items.get("hot", 1)).hasMessageContaining(why));
  }

  @Test
  @Execution(CONCURRENT)
  void anOlderLayoutIsNeverTakenAndStopsTheInstanceOnlyIfAllReplicasHaveIt() {
    Saltpan pan = instances.start(session);
    BucketedTable<Item> items = open(pan);
    Map<String, String> older = cell();
    items.putAll(items("hot", 10));
    items.resize(4).allKeys().run();

    quorum = false;
    store(older);
    awaitReads(12);
    assertThat(items.query("hot").count()).isEqualTo(10);

    quorum = true;
    assertStops(items, "Open it again");
    SESSION.execute("TRUNCATE " + table);
    assertThat(open(pan).inspect("cold").buckets()).hasSize(2);
  }

  @Test
  @Execution(CONCURRENT)
  void renewalsFetchNoRulesAskNoQuorumTwiceAndFailOnAMissingRow() {
    BucketedTable<Item> items = open(instances.start(session));
    quorum = false;
    awaitReads(6);
    assertThat(items.get("hot", 1)).isEmpty();
    assertThat(reads)
        .anyMatch(cql -> cql.contains("bucketing['revision']"))
        .noneMatch(cql -> cql.contains("*"));
    assertThat(repeatedQuorumReads).as("each may hold a server's thread").hasValue(0);

    SESSION.execute("DELETE FROM " + LAYOUTS + where + " IF EXISTS");

    assertStops(items, "lease");
  }

  @Test
  @Execution(CONCURRENT)
  void aRoleThatMayNotWriteNotesFindsThoseOfItsTableOnOneReplica() {
    BucketedTable<Item> unused = open(instances.start());
    quorum = false;
    mayModify = false;
    BucketedTable<Item> items = open(instances.start(session));
    Item bare = new Item("hot", 1, null, null);

    items.put(bare);

    assertThat(items.get("hot", 1)).contains(bare);
    BucketedTable<Item> expiring = items.with(CallOptions.none().withTtl(Duration.ofDays(1)));
    assertThatThrownBy(() -> expiring.put(bare)).hasMessageContaining("hidden-ttl");
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingWhoseSideTableWasTruncatedOpensWithAReplicaDownAndServesNoPage() {
    openRanking().putAll(items("hot", 10));
    SESSION.execute("TRUNCATE " + table + "_ranking");
    allReplicas = false;

    Ranking<Item> withQuorum = openRanking();
    quorum = false;
    Ranking<Item> withOne = openRanking();

    assertThatThrownBy(() -> withOne.query("hot").first(1)).hasMessageContaining("rebuild");
    quorum = true;
    assertThatThrownBy(() -> withQuorum.query("hot").first(1)).hasMessageContaining("rebuild");
  }

  private Ranking<Item> openRanking() {
    return instances
        .start(session)
        .table(table, Item.class)
        .buckets("bucket", 2)
        .openRanking("size");
  }

  @Test
  @Execution(CONCURRENT)
  void aTableThatAnEarlierVersionMayStillUseNeedsTheQuorum() {
    BucketedTable<Item> items = open(instances.start(session));
    Map<String, String> upgrading = new HashMap<>(cell());
    upgrading.put("upgrading", "true");
    upgrading.put("revision", UUID.randomUUID().toString());
    store(upgrading);
    awaitReads(4);
    assertThat(items.get("hot", 1)).isEmpty();

    quorum = false;

    assertStops(items, "lease");
  }
}
