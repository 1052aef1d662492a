package io.saltpan.cassandra;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import org.junit.jupiter.api.Test;

class SecuredNodeTest {
  @Test
  void aRoleHasOnlyItsGrants() {
    SecuredNode node = SecuredNode.shared();
    String table = node.createKeyspace() + ".t";
    node.admin().execute("CREATE TABLE " + table + " (id int PRIMARY KEY)");

    try (CqlSession reader = node.connect(node.createRole("SELECT ON " + table))) {
      assertThat(reader.execute("SELECT * FROM " + table).all()).isEmpty();
      assertThatThrownBy(() -> reader.execute("INSERT INTO " + table + " (id) VALUES (1)"))
          .isInstanceOf(UnauthorizedException.class);
    }
  }
}
