package io.saltpan.cassandra;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;

class CassandraTest {
  @Test
  void aGuestFindsTheDataCentreAndDropsOnlyItsOwnKeyspaces() {
    Cassandra host = Cassandra.shared();
    Cassandra guest = new Cassandra(ContactPoints.parse(host.contactPoints(), ""));
    String hosts = host.createKeyspace("visit");
    String guests = guest.createKeyspace("visit");

    guest.leave();

    assertThat(host.session().execute("SELECT keyspace_name FROM system_schema.keyspaces"))
        .map(row -> row.getString(0))
        .contains(hosts)
        .doesNotContain(guests);
  }

  @Test
  void anAddressNeedsItsPort() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ContactPoints.parse("127.0.0.1", "dc1"))
        .withMessageContaining("host:port");
  }
}
