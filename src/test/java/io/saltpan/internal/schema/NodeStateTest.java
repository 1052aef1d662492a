package io.saltpan.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.cassandra.SecuredNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class NodeStateTest {
  private static SecuredNode node;
  private static CqlSession withoutGrants;

  @BeforeAll
  static void connect() {
    node = SecuredNode.shared();
    withoutGrants = node.connect(node.createRole());
  }

  @AfterAll
  static void disconnect() {
    withoutGrants.close();
  }

  private static TableSchema table() {
    return Schemas.create(
        node.admin(), node.createKeyspace() + ".t", "(k int PRIMARY KEY, v text)");
  }

  private static NodeState state() {
    return NodeState.readAsync(withoutGrants, Duration.ofSeconds(20)).join();
  }

  @Test
  void theSchemaVersionHasChangedWhenAnAlterReturns() {
    TableSchema schema = table();
    List<String> changes = new ArrayList<>();
    changes.add("ADD extra int");
    changes.add("WITH default_time_to_live = 5");
    changes.add("WITH default_time_to_live = 0");
    if (SecuredNode.supportsMasks()) {
      changes.add("ALTER v MASKED WITH DEFAULT");
      changes.add("ALTER v DROP MASKED");
    }
    List<UUID> versions = new ArrayList<>(List.of(state().schemaVersion()));
    assertThat(state().schemaVersion()).isEqualTo(versions.get(0));

    for (String change : changes) {
      node.admin().execute("ALTER TABLE " + schema.name() + " " + change);
      versions.add(state().schemaVersion());
    }

    assertThat(versions).doesNotHaveDuplicates();
    assertThat(withoutGrants.getMetadata().getNodes()).containsValue(state().node());
  }

  @Test
  void truncatingAnEmptyOrUnflushedTableIsRecorded() {
    TableSchema schema = table();
    TableSchema other = table();
    assertThat(NodeState.lastTruncation(withoutGrants, schema.id())).isZero();

    long first = truncate(schema);
    node.admin().execute("INSERT INTO " + schema.name() + " (k) VALUES (1)");
    long second = truncate(schema);

    assertThat(second).isGreaterThan(first);
    assertThat(state().truncatedAt()).doesNotContainKey(other.id());
  }

  private static long truncate(TableSchema schema) {
    long before = System.currentTimeMillis();
    node.admin().execute("TRUNCATE " + schema.name());
    long time = NodeState.lastTruncation(withoutGrants, schema.id());
    assertThat(time).isBetween(before, System.currentTimeMillis());
    assertThat(state().truncatedAt()).containsEntry(schema.id(), time);
    return time;
  }
}
