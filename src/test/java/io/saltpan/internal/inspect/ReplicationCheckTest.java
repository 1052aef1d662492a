package io.saltpan.internal.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ReplicationCheckTest {
  private static final String PER_DATA_CENTRE =
      "org.apache.cassandra.locator.NetworkTopologyStrategy";

  private static ReplicationCheck of(int factor, int nodes) {
    return new ReplicationCheck(
        Map.of("class", PER_DATA_CENTRE, "east", "" + factor), Map.of("east", nodes, "west", 40));
  }

  @Test
  void aFittingCountHasNoFindings() {
    assertThat(of(3, 12).findings(16)).isEmpty();
    assertThat(of(3, 3).findings(1)).isEmpty();
    assertThat(of(1, 1).findings(16)).isEmpty();
  }

  @Test
  void aCountFarFromTheRingsSizeHasARemedy() {
    assertThat(of(3, 12).findings(2))
        .singleElement()
        .asString()
        .contains("at most 6 of 12", "about 16");
    assertThat(of(3, 3).findings(64))
        .singleElement()
        .asString()
        .contains("far more than 3", "about 4");
  }

  @Test
  void moreReplicasThanNodes() {
    assertThat(of(3, 2).findings(4))
        .singleElement()
        .asString()
        .contains("factor in east is 3, with 2");
  }

  @Test
  void simpleStrategyAcrossDataCentres() {
    Map<String, String> simple =
        Map.of("class", "org.apache.cassandra.locator.SimpleStrategy", "replication_factor", "3");

    assertThat(new ReplicationCheck(simple, Map.of("east", 2, "west", 2)).findings(8))
        .singleElement()
        .asString()
        .contains("SimpleStrategy across 2");
    assertThat(new ReplicationCheck(simple, Map.of("east", 4)).findings(8)).isEmpty();
  }
}
