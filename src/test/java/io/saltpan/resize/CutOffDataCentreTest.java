package io.saltpan.resize;

import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import io.saltpan.BucketedTable;
import io.saltpan.Job;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Under Paxos v2, a commit at EACH_QUORUM can succeed without a whole data centre. */
@Tag("soak")
class CutOffDataCentreTest {
  @Test
  void aResizeWaitsForItAndCanBeCancelledMeanwhile() {
    try (LocalCluster cluster = LocalCluster.start(Map.of("paxos_variant", "v2"), 3, 1);
        CqlSession session =
            cluster
                .sessionBuilder(
                    options ->
                        options.withDuration(
                            DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
                .build();
        Saltpan pan =
            Saltpan.builder(session)
                .layoutLease(Duration.ofSeconds(2))
                .maxClockSkew(Duration.ofMillis(50))
                .build()) {
      cluster.changeSchema(
          "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 3, 'dc2': 1}",
          "CREATE TABLE ks.items " + ITEMS);
      BucketedTable<Item> items = pan.table("ks.items", Item.class).buckets("bucket", 2).open();
      cluster.node(3).kill();
      List<Job.Progress> reports = new ArrayList<>();

      Resize resize =
          items
              .resize(8)
              .allKeys()
              .onProgress(
                  ((Consumer<Job.Progress>) reports::add)
                      .andThen(
                          crashWhen(
                              last ->
                                  reports.stream().filter(Job.Progress::stalled).count() >= 5)));
      assertThatThrownBy(resize::run).isInstanceOf(Resizing.Crash.class);
      assertThat(reports).extracting(Job.Progress::phase).containsOnly("announced");

      Resize cancelling =
          items
              .pendingResize()
              .orElseThrow()
              .onProgress(crashWhen(in("cancelled").and(Job.Progress::stalled)));
      assertThatThrownBy(cancelling::cancel).isInstanceOf(Resizing.Crash.class);
      assertThat(
              session
                  .execute("SELECT bucketing FROM ks.saltpan_layouts")
                  .one()
                  .getMap(0, String.class, String.class))
          .containsEntry("move-phase", "cancelled");
    }
  }
}
