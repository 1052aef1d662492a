package io.saltpan.autoresize;

import static io.saltpan.autoresize.Messages.bucketsOf;
import static io.saltpan.autoresize.Messages.soon;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.ITEMS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.AutoResize;
import io.saltpan.BucketedTable;
import io.saltpan.HotKey;
import io.saltpan.Saltpan;
import io.saltpan.autoresize.Messages.Message;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What autoResize does about circumstances that a person would check before a resize. */
class AutoResizeRestraintTest {
  private static final AutoResize UP_TO_FOUR = AutoResize.above(4).withMaxBuckets(4);

  @Test
  @Execution(CONCURRENT)
  void theFirstLargeBatchCancelsACopyAndSucceeds() {
    try (Messages chat = new Messages(false)) {
      Saltpan decider = chat.instance();
      chat.tableIn(decider).autoResize(UP_TO_FOUR).open();
      Saltpan service = chat.instance();
      BucketedTable<Message> table =
          chat.tableIn(service).autoResize(UP_TO_FOUR.reportingOnly()).open();
      chat.write(table, "viral", 20);
      chat.awaitDecision("hot");
      decider.close();
      // Writes with a timestamp after the fence go to both ranges.
      soon().until(() -> Resizing.bucketsIn(chat.twin.salted(), "channel = 'viral'").size() > 1);

      Message large = new Message("viral", chat.clock.instant(), -1, "x".repeat(30_000));
      service.batch().put(table, large).run();

      assertThat(chat.definition()).containsEntry("move-phase", "cancelled");
      chat.twin.insert(List.of(large));
      chat.assertNothingLost(table, "viral");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aKeyGetsNoMoreBucketsThanAReadMaySearchInEmptyPeriods() {
    try (Messages chat = new Messages(true)) {
      Saltpan pan =
          chat.instances.closing(
              Instances.quick(SESSION)
                  .layoutLease(Duration.ofSeconds(1))
                  .clock(chat.clock)
                  .metrics(chat.meters)
                  .maxEmptyPartitions(200)
                  .build());
      BucketedTable<Message> table =
          chat.tableIn(pan).maxAhead(Duration.ofDays(20)).autoResize(1, 64).open();
      chat.write(table, "viral", 20);

      chat.awaitDecision("hot");
      chat.awaitNoMove();

      chat.assertNothingLost(table, "viral");
      assertThat(bucketsOf(table, "viral")).isEqualTo(4);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {-60, 60})
  @Execution(CONCURRENT)
  void nothingChangesWhileAnInstancesClockIsOff(int minutes) {
    try (Messages chat = new Messages(false)) {
      BucketedTable<Message> table = chat.table().autoResize(UP_TO_FOUR).open();
      String load = Db.KEYSPACE + ".saltpan_load";
      String partition = " WHERE table_id = " + chat.definition().get("table-id");
      String row = partition + " AND reports_only = true AND instance = " + Uuids.timeBased();
      long timestamp = Instant.now().plusSeconds(minutes * 60L).toEpochMilli() * 1000;
      Row own =
          soon()
              .until(
                  () -> SESSION.execute("SELECT report FROM " + load + partition).one(),
                  Objects::nonNull);
      SESSION.execute(
          "UPDATE %s USING TTL 60 AND TIMESTAMP %d SET report = ?%s"
              .formatted(load, timestamp, row),
          own.getByteBuffer(0));
      chat.write(table, "viral", 20);

      soon().during(Duration.ofSeconds(3)).until(() -> chat.decisions("hot") == 0);
      SESSION.execute("DELETE FROM %s USING TIMESTAMP %d%s".formatted(load, timestamp, row));

      chat.awaitDecision("hot");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aDroppedLoadTableIsCreatedAgain() {
    String keyspace = Cassandra.shared().createKeyspace("saltpan_load_dropped");
    SESSION.execute("CREATE TABLE " + keyspace + ".t " + ITEMS);
    try (Messages traffic = new Messages(false)) {
      BucketedTable<Item> items =
          traffic
              .instance()
              .table(keyspace + ".t", Item.class)
              .buckets("bucket", 1)
              .autoResize(UP_TO_FOUR)
              .open();

      SESSION.execute("DROP TABLE " + keyspace + ".saltpan_load");
      traffic.repeat(
          20,
          () -> traffic.next("viral"),
          row -> items.putAsync(new Item("viral", row.id(), "", 1)));

      traffic.awaitDecision("hot");
      assertThat(items.hotKeys()).extracting(HotKey::key).containsExactly(List.of("viral"));
    }
  }
}
