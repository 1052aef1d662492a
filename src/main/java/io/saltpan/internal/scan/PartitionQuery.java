package io.saltpan.internal.scan;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A SELECT that can be run on any one partition of a table, in whole or in part. */
public final class PartitionQuery {
  private final TableName table;
  private final StatementCache statements;
  private final ClusteringRange allRows;
  private final String cql;

  /** Where each clustering column is in a row. */
  private final List<Integer> clusteringAt = new ArrayList<>();

  /**
   * Describes the query, and sends nothing yet.
   *
   * @param partition the partition key, in the order of a {@link Partition}'s values
   * @param selectors what each row starts with; any clustering columns that they lack follow
   * @param prefix the values that the first clustering columns must have
   */
  public PartitionQuery(
      TableSchema schema,
      List<Column> partition,
      StatementCache statements,
      List<String> selectors,
      List<ByteBuffer> prefix) {
    this.table = schema.name();
    this.statements = statements;
    this.allRows = ClusteringRange.of(schema.clustering(), prefix);
    List<String> selected = new ArrayList<>(selectors);
    for (Column column : schema.clustering()) {
      if (!selected.contains(column.cql())) {
        selected.add(column.cql());
      }
      clusteringAt.add(selected.indexOf(column.cql()));
    }
    this.cql =
        "SELECT %s FROM %s WHERE %s"
            .formatted(
                String.join(", ", selected),
                table.cql(),
                Column.join(partition, column -> column.cql() + " = ?", " AND "));
  }

  /** The query without any condition on the clustering columns. */
  public String cql() {
    return cql;
  }

  /**
   * All of a partition's rows, or those from a value of the first clustering column after the
   * prefix, as {@link UnreadRows#reached} gave it.
   */
  public UnreadRows open(Partition partition, @Nullable ByteBuffer from) {
    ClusteringRange range = from == null ? allRows : allRows.startingAt(from, true);
    return new UnreadRows(this, partition, List.of(range), null, List.of(), from);
  }

  TableName table() {
    return table;
  }

  LazyStatement.WithValues select(Partition partition, ClusteringRange range) {
    List<String> parts = new ArrayList<>(List.of(cql));
    List<ByteBuffer> values = new ArrayList<>(partition.values());
    range.restrict(parts, values);
    return statements.of(String.join(" AND ", parts)).bind(values);
  }

  List<ByteBuffer> clusteringOf(Row row) {
    return clusteringAt.stream().map(at -> requireNonNull(row.getBytesUnsafe(at))).toList();
  }

  /** The value from which {@link #open} would give this row again, if there is such a column. */
  @Nullable ByteBuffer resumeAt(List<ByteBuffer> clustering) {
    return allRows.isOneRow() ? null : clustering.get(allRows.prefix().size());
  }
}
