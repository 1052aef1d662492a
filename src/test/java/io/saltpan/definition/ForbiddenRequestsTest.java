package io.saltpan.definition;

import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Sessions.intercept;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.faults.Rig;
import io.saltpan.internal.facade.PausedTimer;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Guardrails that rule out what a resize or a ranking needs. */
@Tag("soak")
class ForbiddenRequestsTest {

  private static final int BURST = 24;

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private static String createTable(SecuredNode node) {
    String table = node.createKeyspace() + ".t";
    node.admin().execute("CREATE TABLE " + table + " " + ITEMS);
    return table;
  }

  @Test
  void withoutReadsAtAllAResizeIsRefusedBeforeItStarts() {
    SecuredNode node =
        instances.closing(
            SecuredNode.start(Map.of("read_consistency_levels_disallowed", "[ALL, LOCAL_ONE]")));
    String table = createTable(node);
    AtomicInteger probes = new AtomicInteger();
    CqlSession session =
        instances.closing(
            node.connect(
                node.createRole("ALL ON ALL KEYSPACES"),
                options ->
                    options.withString(DefaultDriverOption.REQUEST_CONSISTENCY, "LOCAL_QUORUM")));
    CqlSession counted =
        intercept(
            session,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getNode() != null
                  && simple.getQuery().endsWith("LIMIT 1")) {
                probes.incrementAndGet();
              }
            });

    BucketedTable<Item> items =
        instances.start(counted).table(table, Item.class).buckets("bucket", 4).open();
    items.putAll(items("hot", 10));

    assertThat(probes).as("times that the open asked for its new table").hasValueLessThan(5);
    assertRefused(table, items.resize(8).allKeys()::run, "read_consistency_levels");
    assertThat(items.pendingResize()).isEmpty();

    // One that the superuser began can still be cancelled, though this role cannot clear it away.
    BucketedTable<Item> admin = instances.start(node.admin()).table(table, Item.class).open();
    assertThatThrownBy(admin.resize(8).allKeys().onProgress(crashWhen(in("copying")))::run)
        .isInstanceOf(Resizing.Crash.class);
    assertThatThrownBy(items.pendingResize().orElseThrow()::cancel)
        .hasMessageContainingAll("guardrail", "is cancelled");
    assertThatThrownBy(admin.pendingResize().orElseThrow()::run)
        .hasMessageContaining("was cancelled");
    assertThat(items.query("hot").stream()).isEqualTo(items("hot", 10));
  }

  @Test
  void withoutUserTimestampsPutsWorkAndCopiesAndRankingsAreRefusedUpFront() {
    SecuredNode node =
        instances.closing(SecuredNode.start(Map.of("user_timestamps_enabled", "false")));
    String table = createTable(node);
    Saltpan pan = instances.startAs(node, "ALL ON ALL KEYSPACES");
    TableBuilder<Item> builder = pan.table(table, Item.class).buckets("bucket", 4);
    BucketedTable<Item> items = builder.open();

    items.putAll(items("hot", 10));
    pan.batch().put(items, new Item("hot", 10, "", 0)).delete(items, "hot", 10).run();

    assertRefused(table, items.resize(8).allKeys()::run, "user_timestamps_enabled");
    assertRefused(table, () -> builder.openRanking("size"), "user_timestamps_enabled");
    assertThat(items.pendingResize()).isEmpty();
    assertThat(items.query("hot").stream()).isEqualTo(items("hot", 10));

    // The server refuses to prepare the statement for a batch, unless it has it already.
    CqlSession ordinary = instances.closing(node.connect(node.createRole("ALL ON ALL KEYSPACES")));
    assertThat(batchesUntilPutsGoSingly(ordinary, table, "unprepared")).isZero();
    Script admin = new Script(node.admin());
    BucketedTable<Item> exempt = instances.start(admin.session()).table(table, Item.class).open();
    Rig.eventually().until(() -> requestsOfBurst(admin, exempt, "admin") < BURST);
    assertThat(batchesUntilPutsGoSingly(ordinary, table, "prepared")).isPositive();
  }

  private static int requestsOfBurst(Script script, BucketedTable<Item> items, String shelf) {
    script.takeRequests();
    items(shelf, BURST).stream().map(items::putAsync).toList().forEach(Rig::resultOf);
    return script.takeRequests();
  }

  /** Each put has one attempt, so that none can work by being retried. */
  private int batchesUntilPutsGoSingly(CqlSession session, String table, String shelf) {
    Script script = new Script(session);
    Saltpan pan =
        instances.closing(
            Saltpan.builder(script.session())
                .retries(RetryRegistry.of(RetryConfig.custom().maxAttempts(1).build()))
                .build());
    BucketedTable<Item> items = pan.table(table, Item.class).open();
    items.put(items(shelf, 1).get(0));
    AtomicInteger batches = new AtomicInteger();
    PausedTimer timer = new PausedTimer(pan);
    try {
      Rig.eventually()
          .until(
              () -> {
                CompletableFuture<Void> answer = new CompletableFuture<>();
                script.reply(
                    sent -> {
                      batches.addAndGet(sent.statement() instanceof BatchStatement ? 1 : 0);
                      return sent.execute().thenCombine(answer, (result, unused) -> result);
                    });
                script.takeRequests();
                var puts = items(shelf, BURST).stream().map(items::putAsync).toList();
                boolean noneWaited = script.takeRequests() == BURST;
                answer.complete(null);
                puts.forEach(Rig::resultOf);
                return noneWaited;
              });
    } finally {
      timer.resume();
    }
    assertThat(items.query(shelf).stream()).isEqualTo(items(shelf, BURST));
    return batches.get();
  }
}
