package io.saltpan.counter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Counters;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.testing.Instances;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Counters under real roles and masks. */
@Tag("soak")
class CounterRolesTest {
  private final SecuredNode node = SecuredNode.shared();
  private final Instances instances = new Instances();
  private final String keyspace = node.createKeyspace();
  private final String table = keyspace + ".likes";
  private final Counters asAdmin =
      instances
          .closing(Saltpan.builder(node.admin()).build())
          .counters(table)
          .key("user", DataTypes.TEXT)
          .open();

  @AfterEach
  void close() {
    instances.close();
  }

  private Counters openWith(String... permissions) {
    String[] grants = new String[permissions.length];
    Arrays.setAll(grants, i -> permissions[i] + " ON KEYSPACE " + keyspace);
    return instances.startAs(node, grants).counters(table).open();
  }

  @Test
  void aRoleThatMayOnlyReadGetsTotalsAndIsToldWhatAnAddNeeds() {
    asAdmin.add(3, "ann");
    Counters readOnly = openWith("SELECT");

    assertThat(readOnly.get("ann")).isEqualTo(3);
    assertThatThrownBy(() -> readOnly.add(1, "ann"))
        .hasMessageContaining("GRANT SELECT, MODIFY ON " + keyspace + ".saltpan_writers");
  }

  @Test
  void aNewMaskOnTheStartsLosesNothing() {
    assumeTrue(SecuredNode.supportsMasks());
    Counters masked = openWith("SELECT", "MODIFY");
    masked.from("s", 0).add(1, "ann");
    masked.reset("ann");
    masked.from("s", 1).add(10, "ann");

    node.admin().execute("ALTER TABLE " + table + " ALTER saltpan_starts MASKED WITH DEFAULT");

    assertThatThrownBy(() -> masked.from("s", 2).add(100, "ann"))
        .hasMessageContaining("Grant UNMASK");
    assertThat(asAdmin.get("ann")).isEqualTo(10);
  }

  @Test
  void aMaskOnTheKeyDoesNoHarmAndANewOneOnTheStateLosesNothing() {
    assumeTrue(SecuredNode.supportsMasks());
    node.admin().execute("ALTER TABLE " + table + " ALTER user MASKED WITH DEFAULT");
    Counters masked = openWith("SELECT", "MODIFY", "SELECT_MASKED");
    masked.add(1, "ann");
    masked.add(10, "ann");
    assertThat(masked.get("ann")).isEqualTo(11);

    node.admin().execute("ALTER TABLE " + table + " ALTER saltpan_state MASKED WITH DEFAULT");

    assertThatThrownBy(() -> masked.add(100, "ann")).hasMessageContaining("Grant UNMASK");
    assertThat(asAdmin.get("ann")).isEqualTo(11);
  }
}
