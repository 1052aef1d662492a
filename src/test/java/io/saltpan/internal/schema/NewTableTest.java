package io.saltpan.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.faults.Errors;
import io.saltpan.testing.Db;
import io.saltpan.testing.Sessions;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A table that has just been created, and that not every node has yet. */
class NewTableTest {
  @Test
  void itsSchemaIsReadThoughTheFirstNodeThatPreparesLacksIt() {
    TableName name = TableName.parse(Db.table("(id int PRIMARY KEY)"), Optional.empty());
    AtomicInteger prepared = new AtomicInteger();
    CqlSession session =
        Sessions.beforePreparing(
            Db.SESSION,
            () -> {
              if (prepared.incrementAndGet() == 1) {
                throw Errors.invalid("table " + name.table() + " does not exist");
              }
            });

    assertThat(SchemaReader.read(session, name).partitionKey())
        .extracting(Column::name)
        .containsExactly("id");
    assertThat(prepared).hasValue(2);
  }
}
