package io.saltpan.definition;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import io.saltpan.Ranking;
import io.saltpan.faults.Errors;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Sessions;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The driver may report that the schema is agreed before every node has a new table. */
class JustCreatedTest {
  private static final int INCOMPATIBLE_SCHEMA = 3;

  @Test
  void anOpenWaitsForACoordinatorThatLacksTheTable() {
    assertOpensAsEmpty(Errors.invalid("table does not exist"));
  }

  @Test
  void anOpenWaitsForAReplicaThatLacksTheTable() {
    assertOpensAsEmpty(
        new ReadFailureException(
            null,
            ConsistencyLevel.ONE,
            0,
            1,
            1,
            false,
            Map.of(InetAddress.getLoopbackAddress(), INCOMPATIBLE_SCHEMA)));
  }

  /** Scans of the table fail until the node has been asked for it three times. */
  private static void assertOpensAsEmpty(DriverException ofScan) {
    String table = Db.table(ITEMS);
    String name = '"' + table.substring(table.indexOf('.') + 1) + '"';
    AtomicInteger probesLeft = new AtomicInteger(3);
    CqlSession probed =
        Sessions.intercept(
            SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getNode() != null
                  && simple.getQuery().contains(name)
                  && probesLeft.decrementAndGet() > 0) {
                throw Errors.invalid("table does not exist");
              }
            });
    CqlSession lagging =
        Sessions.answering(
            probed,
            statement ->
                statement instanceof SimpleStatement simple
                        && simple.getQuery().startsWith("SELECT DISTINCT")
                        && probesLeft.get() > 0
                    ? CompletableFuture.failedFuture(ofScan)
                    : null);

    try (Instances instances = new Instances()) {
      Ranking<Item> ranking =
          instances
              .start(lagging)
              .table(table, Item.class)
              .buckets("bucket", 2)
              .openRanking("size");
      ranking.putAll(items("hot", 3));

      assertThat(ranking.query("hot").first(5).items()).hasSize(3);
    }
    String adopted = "SELECT bucketing['adopted'] FROM %s.saltpan_layouts WHERE table_name = '%s'";
    assertThat(
            SESSION
                .execute(adopted.formatted(Db.KEYSPACE, name.replace("\"", "")))
                .one()
                .getString(0))
        .isEqualTo("false");
  }
}
