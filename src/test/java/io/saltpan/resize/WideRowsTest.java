package io.saltpan.resize;

import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** On a node of its own, whose heap of 1 GB a page of many wide rows can exhaust. */
@Tag("soak")
class WideRowsTest {
  private static final int NARROW = 20_000;
  private static final int WIDE = 300;

  private final AtomicInteger largestReply = new AtomicInteger();

  private CqlSession measured(CqlSession session) {
    Script script = new Script(session);
    script.reply(
        sent ->
            sent.execute()
                .thenApply(
                    answer -> {
                      int bytes = answer.getExecutionInfo().getResponseSizeInBytes();
                      largestReply.accumulateAndGet(bytes, Math::max);
                      return answer;
                    }));
    return script.session();
  }

  @Test
  void rowsOfAMegabyteAfterManyNarrowOnesAreCopied() {
    String megabyte = "x".repeat(1024 * 1024);
    try (LocalCluster cluster = LocalCluster.start(1);
        CqlSession session =
            cluster
                .sessionBuilder(
                    options ->
                        options.withDuration(
                            DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
                .build();
        Saltpan pan = quick(measured(session)).build()) {
      cluster.changeSchema(
          "CREATE KEYSPACE k WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}",
          "CREATE TABLE k.items " + ITEMS);
      BucketedTable<Item> table = pan.table("k.items", Item.class).buckets("bucket", 1).open();
      table.putAll(items("hot", NARROW));
      for (int id = NARROW; id < NARROW + WIDE; id++) {
        table.put(new Item("hot", id, megabyte, id));
      }

      table
          .resize(4)
          .allKeys()
          // A job waits for a dead node for ever.
          .onProgress(progress -> cluster.awaitUp())
          .run();

      // Whether a node survives a larger page depends on what else is in its heap.
      assertThat(largestReply.get()).isBetween(megabyte.length(), 101 * megabyte.length());
      assertThat(table.query("hot").lt("id", NARROW).stream()).isEqualTo(items("hot", NARROW));
      for (int id = NARROW; id < NARROW + WIDE; id++) {
        assertThat(table.get("hot", id).filter(item -> item.name().equals(megabyte))).isPresent();
      }
    }
  }
}
