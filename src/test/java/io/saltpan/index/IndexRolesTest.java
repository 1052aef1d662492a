package io.saltpan.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.BucketedTable;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.index.Inbox.Message;
import io.saltpan.testing.Instances;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Roles whose grants are per table, and so do not cover the period index by themselves. */
class IndexRolesTest {
  private static final SecuredNode NODE = SecuredNode.shared();

  private final String keyspace = NODE.createKeyspace();
  private final String table = keyspace + ".t";
  private final String index = table + "_period_index";
  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private BucketedTable<Message> open(CqlSession session) {
    return instances
        .start(session)
        .table(table, Message.class)
        .timeBuckets("day", "at", Inbox.DAY)
        .open();
  }

  @Test
  void eachErrorGivesTheStatementThatMendsIt() {
    CqlSession admin = NODE.admin();
    admin.execute(
        "CREATE TABLE "
            + table
            + " (user text, day text, at timestamp, id int, text text, PRIMARY KEY ((user, day), at, id))");
    BucketedTable<Message> unrestricted = open(admin);
    String layouts = keyspace + ".saltpan_layouts";
    String role =
        NODE.createRole(
            "SELECT ON " + table,
            "MODIFY ON " + table,
            "SELECT ON " + layouts,
            "MODIFY ON " + layouts);
    BucketedTable<Message> restricted = open(instances.closing(NODE.connect(role)));
    Message message = new Message("ann", Instant.parse("2020-01-01T00:00:00Z"), 1, "");
    String create = catchThrowable(restricted.indexPeriods()::run).getMessage();
    admin.execute(create.substring(create.indexOf("CREATE TABLE")));

    assertThatThrownBy(restricted.indexPeriods()::run)
        .hasMessageContaining("GRANT MODIFY ON " + index);
    admin.execute("GRANT MODIFY ON " + index + " TO " + role);
    assertThatThrownBy(restricted.indexPeriods()::run)
        .hasMessageContaining("GRANT SELECT ON " + index);
    assertThat(admin.execute("SELECT JSON * FROM " + layouts).one().getString(0))
        .as("writers are not yet bound to an index that they may not use")
        .doesNotContain("index-id");

    unrestricted.indexPeriods().run();
    restricted.put(message);
    assertThatThrownBy(restricted.query("ann")::count)
        .hasMessageContaining("GRANT SELECT ON " + index);
    assertThatThrownBy(restricted.query("ann")::deleteAll)
        .hasMessageContaining("GRANT SELECT ON " + index)
        .hasMessageNotContaining("when they are up");
    admin.execute("REVOKE MODIFY ON " + index + " FROM " + role);
    assertThatThrownBy(() -> restricted.putAll(List.of(new Message("bob", message.at(), 1, ""))))
        .hasMessageContaining("GRANT MODIFY ON " + index);
    admin.execute("GRANT SELECT ON " + index + " TO " + role);
    assertThat(restricted.query("ann").stream()).containsExactly(message);
  }
}
