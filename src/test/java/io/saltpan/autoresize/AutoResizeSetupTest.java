package io.saltpan.autoresize;

import static io.saltpan.autoresize.Messages.soon;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.ITEMS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.datastax.oss.driver.api.core.CqlSession;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.saltpan.AutoResize;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.HotKey;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.autoresize.Messages.Message;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Switching autoResize on: in code as the manual does, in the configuration, and with few grants.
 */
class AutoResizeSetupTest {
  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void theExamplesOfTheManual() {
    try (Messages chat = new Messages(true)) {
      Saltpan pan = chat.instance();
      String name = chat.twin.salted();

      BucketedTable<Message> inbox =
          pan.table(name, Message.class)
              .buckets("bucket", 1)
              .timeBuckets("day", "at", Duration.ofDays(1))
              .autoResize(2_000, 64) // writes a second for each bucket, and the most buckets
              .open();
      inbox.put(chat.next("general"));

      List<HotKey> hottest = inbox.hotKeys();
      inbox.pauseAutoResize();
      assertThat(chat.definition()).containsEntry("auto-paused", "true");
      inbox.resumeAutoResize();

      assertThat(chat.definition()).doesNotContainEntry("auto-paused", "true");
      assertThat(hottest).extracting(HotKey::key).containsExactly(List.of("general"));
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void theConfigurationSwitchesItOnAndOff() {
    try (Messages chat = new Messages(false)) {
      String entry = "saltpan.tables.%s.auto-resize ".formatted(chat.twin.salted());
      Config on =
          ConfigFactory.parseString(
              entry
                  + "{ writes-per-bucket = 4, max-buckets = 2, shrink-after = 10 minutes, report-only = yes }");
      Config off = ConfigFactory.parseString(entry + "{ enabled = false }").withFallback(on);
      Function<Config, BucketedTable<Message>> open =
          config ->
              chat.tableIn(
                      chat.instances.closing(
                          Instances.quick(SESSION).config(config).metrics(chat.meters).build()))
                  .open();

      var unused = open.apply(off);
      chat.write(open.apply(on), "viral", 20);

      chat.awaitDecision("report-only");
      UUID id = UUID.fromString(chat.definition().get("table-id"));
      assertThat(
              SESSION
                  .execute(
                      "SELECT reports_only FROM "
                          + Db.KEYSPACE
                          + ".saltpan_load WHERE table_id = ?",
                      id)
                  .map(row -> row.getBoolean(0)))
          .containsExactly(true);
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aReportThatWasRestoredWithoutItsTtlNeitherCountsNorDecides() {
    try (Messages chat = new Messages(false)) {
      AutoResize settings = AutoResize.above(4).withMaxBuckets(2).reportingOnly();
      Saltpan earlier = chat.instance();
      chat.write(chat.tableIn(earlier).autoResize(settings).open(), "earlier", 20);
      chat.awaitDecision("report-only");
      String load = Db.KEYSPACE + ".saltpan_load";
      UUID id = UUID.fromString(chat.definition().get("table-id"));
      String backup =
          SESSION
              .execute("SELECT JSON * FROM " + load + " WHERE table_id = ?", id)
              .one()
              .getString(0);
      chat.stop();
      earlier.close();
      SESSION.execute("INSERT INTO " + load + " JSON ?", backup);
      assertThat(chat.table().open().hotKeys()).isEmpty();

      chat.write(chat.table().autoResize(settings).open(), "viral", 20);

      soon().until(() -> chat.decisions("report-only") > 1);
    }
  }

  @Test
  void anEntryWithOnlyThisSectionIsNotTakenForAKeyspace() {
    Config flat =
        ConfigFactory.parseMap(Map.of("saltpan.tables.inbox.auto-resize.writes-per-bucket", "9"));

    assertThatThrownBy(Instances.quick(SESSION).config(flat)::build)
        .hasMessageContaining("saltpan.tables.inbox: names no table");
  }

  @Test
  void aRoleThatMayNotCancelACopyStillMakesTheWritesThatItAllows() {
    SecuredNode node = SecuredNode.shared();
    String keyspace = node.createKeyspace();
    String table = keyspace + ".t";
    node.admin().execute("CREATE TABLE " + table + " " + ITEMS);
    try (Messages traffic = new Messages(false)) {
      Saltpan decider =
          traffic.instances.closing(
              Instances.quick(node.admin())
                  .layoutLease(Duration.ofSeconds(1))
                  .metrics(traffic.meters)
                  .build());
      BucketedTable<Item> items =
          decider.table(table, Item.class).buckets("bucket", 1).autoResize(4, 4).open();
      traffic.repeat(
          20,
          () -> traffic.next("viral"),
          row -> items.putAsync(new Item("viral", row.id(), "", 1)));
      traffic.awaitDecision("hot");
      decider.close();
      BucketedTable<Item> restricted =
          traffic
              .instances
              .startAs(node, "SELECT ON KEYSPACE " + keyspace, "MODIFY ON " + table)
              .table(table, Item.class)
              .open();

      Item item = new Item("viral", -1, "dated", 1);
      restricted.with(CallOptions.none().withTimestamp(Instant.now())).put(item);

      assertThat(restricted.pendingResize()).isPresent();
      assertThat(restricted.get("viral", -1)).contains(item);
    }
  }

  @Test
  void aRoleIsToldWhatItLacksAndOneThatMayNotResizeGivesWay() {
    SecuredNode node = SecuredNode.shared();
    CqlSession admin = node.admin();
    String keyspace = node.createKeyspace();
    String table = keyspace + ".t";
    String load = keyspace + ".saltpan_load";
    admin.execute("CREATE TABLE " + table + " " + ITEMS);
    try (Messages traffic = new Messages(false)) {
      Instances instances = traffic.instances;
      Function<Saltpan, TableBuilder<Item>> watched =
          pan -> pan.table(table, Item.class).buckets("bucket", 1).autoResize(4, 4);
      Saltpan writer =
          instances.closing(Instances.quick(admin).layoutLease(Duration.ofSeconds(1)).build());
      writer.table(table, Item.class).buckets("bucket", 1).open();
      String role =
          node.createRole("SELECT ON " + table, "SELECT ON " + keyspace + ".saltpan_layouts");
      Saltpan reader = instances.start(instances.closing(node.connect(role)));
      Saltpan onlooker =
          instances.startAs(
              node, "SELECT ON " + table, "SELECT ON " + keyspace + ".saltpan_layouts");

      String create = catchThrowable(watched.apply(reader)::open).getMessage();
      admin.execute(create.substring(create.indexOf("CREATE TABLE")));
      for (String permission : List.of("SELECT", "MODIFY")) {
        assertThatThrownBy(watched.apply(reader)::open)
            .hasMessageContaining("GRANT " + permission + " ON " + load);
        admin.execute("GRANT " + permission + " ON " + load + " TO " + role);
      }
      watched.apply(reader).open();
      BucketedTable<Item> items = watched.apply(writer).open();
      // The older instance cannot record this, so it has to give way before any key is hot.
      String definition = "SELECT bucketing FROM " + keyspace + ".saltpan_layouts";
      soon()
          .until(
              () ->
                  "true"
                      .equals(
                          admin
                              .execute(definition)
                              .one()
                              .getMap(0, String.class, String.class)
                              .get("auto-watched")));
      traffic.repeat(
          20,
          () -> traffic.next("viral"),
          row -> items.putAsync(new Item("viral", row.id(), "", 1)));

      soon().until(() -> items.hotKeys().stream().anyMatch(key -> key.buckets() == 4));

      BucketedTable<Item> unwatched = onlooker.table(table, Item.class).open();
      unwatched.get("read", 1);
      assertThat(unwatched.hotKeys()).extracting(HotKey::key).containsExactly(List.of("read"));
    }
  }
}
