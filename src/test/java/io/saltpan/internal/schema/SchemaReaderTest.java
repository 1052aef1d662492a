package io.saltpan.internal.schema;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.testing.Db;
import io.saltpan.testing.Sessions;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class SchemaReaderTest {
  @Test
  void aColumnThatIsDroppedWhileTheSchemaIsReadIsLeftOut() {
    String table = Db.table("(k int PRIMARY KEY, kept int, extra int)");
    AtomicBoolean dropped = new AtomicBoolean();
    CqlSession session =
        Sessions.beforePreparing(
            SESSION,
            () -> {
              if (!dropped.getAndSet(true)) {
                SESSION.execute("ALTER TABLE " + table + " DROP extra");
              }
            });

    TableSchema schema = SchemaReader.read(session, TableName.parse(table, Optional.empty()));

    assertThat(dropped).isTrue();
    assertThat(schema.regular()).map(Column::name).containsExactly("kept");
  }
}
