package io.saltpan.internal.job;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.ColumnMasks;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.ServerProbes;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Checks that this role can read a table's rows and write them back unchanged. All block. */
public record CopyChecks(CqlSession session) {

  /** The table's columns are no longer those that a copy selects. */
  public static final class AlteredException extends SaltpanException {
    AlteredException(TableName table) {
      super(table + ": its columns were altered during the copy. Run it again.");
    }
  }

  /** Refuses a table that this role cannot read in full from all replicas. */
  public void requireReadable(TableSchema schema) {
    requireReadableAtAll(schema);
    requireUnmasked(schema);
  }

  /** As {@link #requireReadable}, for work that reads only columns which have no mask. */
  public void requireReadableAtAll(TableSchema schema) {
    ServerProbes.refusalToRead(session, schema, ConsistencyLevel.ALL).ifPresent(refusing(schema));
  }

  /** Refuses a table that this role cannot write on all replicas, with timestamps of its choice. */
  public void requireWritable(TableSchema schema) {
    ServerProbes.refusalToWriteWithTimestamp(session, schema, ConsistencyLevel.ALL)
        .ifPresent(refusing(schema));
  }

  private static Consumer<String> refusing(TableSchema schema) {
    return problem -> {
      throw new CopyRefusedException(
          schema.name(), "its rows cannot be copied, since " + problem + ".");
    };
  }

  private void requireUnmasked(TableSchema schema) {
    Set<String> hidden = ColumnMasks.read(session, schema).hidden();
    List<Column> columns =
        schema.columns().stream().filter(column -> hidden.contains(column.name())).toList();
    if (!columns.isEmpty()) {
      throw new CopyRefusedException(
          schema.name(),
          "this role sees %s masked, so a copy would replace the values by their masks. Run GRANT UNMASK ON %s TO <role>."
              .formatted(Column.names(columns), schema.name()));
    }
  }

  /** Checks, after rows were read, that they were whole and were not masked. */
  public void requireUnchanged(TableSchema schema) {
    TableSchema now = SchemaReader.read(session, schema.name());
    if (!now.id().equals(schema.id()) || !now.regular().equals(schema.regular())) {
      throw new AlteredException(schema.name());
    }
    requireUnmasked(schema);
  }

  /** Runs checks before a job starts, and reports a refusal as an IllegalArgumentException. */
  public static void upFront(Runnable checks) {
    try {
      checks.run();
    } catch (CopyRefusedException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
