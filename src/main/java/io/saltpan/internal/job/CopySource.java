package io.saltpan.internal.job;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.scan.PartitionLister;
import io.saltpan.internal.scan.PartitionQuery;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Describes which rows and columns of a table a {@link Copier} reads.
 *
 * @param partition its partition key, in the order of a {@link Partition}'s values
 * @param selectors the CQL of the values that each row starts with
 * @param prefix the values of the first clustering columns in those rows; empty for all rows
 */
public record CopySource(
    TableSchema schema,
    List<Column> partition,
    StatementCache statements,
    List<String> selectors,
    List<ByteBuffer> prefix) {

  /**
   * Selects the target's primary key, then the value, write time and TTL of each regular column.
   * Refuses a column that cannot be read that way, or that a repeated write would change.
   */
  public static CopySource of(
      CqlSession session,
      TableSchema schema,
      List<Column> partition,
      Table target,
      TableSchema targetSchema) {
    TableName targetName = target.name();
    List<String> selectors = new ArrayList<>();
    target.structure().primaryKey().forEach(column -> selectors.add(column.cql()));
    for (Column column : schema.regular()) {
      if (targetSchema.column(column.name()).isOpenList()) {
        throw targetName.refuse(
            "the list %s cannot be copied, since a repeated copy would double its elements. Copy the rows to a table where it is frozen."
                .formatted(column));
      }
      selectors.addAll(cellOf(column));
    }
    CopySource source =
        new CopySource(schema, partition, new StatementCache(schema.id()), selectors, List.of());
    try {
      session.prepare(TableSchema.tagged(source.query().cql(), schema.id()));
    } catch (InvalidQueryException e) {
      TableName name = schema.name();
      throw name.refuse(
          "its rows cannot be copied, since this server does not give the write time of every column (%s). Cassandra 5.0 does."
              .formatted(e.getMessage()));
    }
    return source;
  }

  /** The selectors of a column's value, write time and TTL. */
  public static List<String> cellOf(Column column) {
    return List.of(column.cql(), "WRITETIME(" + column.cql() + ")", "TTL(" + column.cql() + ")");
  }

  /** A table's partitions, for work that reads none of their rows. */
  public static CopySource keysOf(Table table) {
    KeyStructure keys = table.structure();
    return new CopySource(
        keys.schema(), keys.partition(), table.statements(), List.of(), List.of());
  }

  /**
   * Scans the whole table. The prefix is ignored: a partition without such rows may still have
   * others to delete.
   */
  public PartitionFeed.Scanner scanner(JobClient client) {
    return (wanted, from, least) ->
        PartitionFeed.scanned(
            client, new PartitionLister(schema, partition, statements, from, least), wanted);
  }

  PartitionQuery query() {
    return new PartitionQuery(schema, partition, statements, selectors, prefix);
  }
}
