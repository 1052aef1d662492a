package io.saltpan.internal.resize;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.testing.Db;
import io.saltpan.testing.OfflineTable;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CellCopierTest {
  @Test
  void aColumnDroppedSinceTheSchemaWasReadMakesAJobTryAgain() {
    String name =
        Db.table(
            "(key int, day bigint, bucket int, at timestamp, old text, PRIMARY KEY ((key, day, bucket), at))");
    TableSchema before = SchemaReader.read(SESSION, TableName.parse(name, Optional.empty()));
    Table target = new OfflineTable(1, 1).table;

    SESSION.execute("ALTER TABLE " + name + " DROP old");

    assertThatThrownBy(
            () -> CellCopier.sourceOf(SESSION, before, before.partitionKey(), target, before))
        .hasMessageContaining("being altered")
        .matches(ErrorKind::mayPass);
  }
}
