package io.saltpan.internal.scan;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows and columns of a table that a job or a scan reads, as a SELECT that can be run on any
 * one partition, in whole or in part, or on a span of tokens.
 *
 * @param partition its partition key, in the order of a {@link Partition}'s values
 * @param selectors the CQL of the values that each row starts with; any clustering columns that
 *     they lack are added
 * @param prefix the values of the first clustering columns in those rows; empty for all rows
 */
public record CopySource(
    TableSchema schema,
    List<Column> partition,
    StatementCache statements,
    List<String> selectors,
    List<ByteBuffer> prefix) {

  public CopySource {
    List<String> lacking = new ArrayList<>(schema.clustering().stream().map(Column::cql).toList());
    lacking.removeAll(selectors);
    selectors = KeyStructure.concat(selectors, lacking);
  }

  /** A table's partitions, for work that reads none of their rows. */
  public static CopySource keysOf(KeyStructure keys, StatementCache statements) {
    return new CopySource(keys.schema(), keys.partition(), statements, List.of(), List.of());
  }

  /** The selectors of a column's value, write time and TTL. */
  public static List<String> cellOf(Column column) {
    return List.of(column.cql(), "WRITETIME(" + column.cql() + ")", "TTL(" + column.cql() + ")");
  }

  /** The query without any condition on the clustering columns. */
  public String cql() {
    return selectWhere() + Column.join(partition, column -> column.cql() + " = ?", " AND ");
  }

  private String selectWhere() {
    return "SELECT " + String.join(", ", selectors) + " FROM " + schema.name().cql() + " WHERE ";
  }

  /**
   * All of a partition's rows, or those from a value of the first clustering column after the
   * prefix, as {@link UnreadRows#reached} gave it.
   */
  public UnreadRows open(Partition which, @Nullable ByteBuffer from) {
    ClusteringRange allRows = ClusteringRange.of(schema.clustering(), prefix);
    ClusteringRange range = from == null ? allRows : allRows.startingAt(from, true);
    return new UnreadRows(this, which, List.of(range), null, List.of(), from, null);
  }

  LazyStatement.WithValues select(Partition which, ClusteringRange range) {
    return select(which, range, "");
  }

  /** Selects the last row of a partition, in a table that has clustering columns. */
  LazyStatement.WithValues selectLast(Partition which) {
    Column first = schema.clustering().get(0);
    String backwards = " ORDER BY " + first.cql() + (first.descending() ? " ASC" : " DESC");
    return select(which, ClusteringRange.of(schema.clustering(), prefix), backwards + " LIMIT 1");
  }

  private LazyStatement.WithValues select(Partition which, ClusteringRange range, String ending) {
    List<String> parts = new ArrayList<>(List.of(cql()));
    List<ByteBuffer> values = new ArrayList<>(which.values());
    range.restrict(parts, values);
    return statements.of(String.join(" AND ", parts) + ending).bind(values);
  }

  /** The rows that follow one in its partition. */
  UnreadRows openAfter(RowAddress row) {
    List<ClusteringRange> ranges =
        ClusteringRange.of(schema.clustering(), prefix).after(row.clustering());
    return new UnreadRows(
        this, row.partition(), ranges, null, List.of(), resumeAt(row.clustering()), null);
  }

  /** Selects the whole of each partition in a span, whatever the prefix. */
  LazyStatement.WithValues select(TokenSpan tokens) {
    List<String> conditions = new ArrayList<>();
    List<ByteBuffer> values = new ArrayList<>();
    tokens.restrict(schema, conditions, values);
    return statements.of(selectWhere() + String.join(" AND ", conditions)).bind(values);
  }

  RingPosition positionOf(Partition which) {
    return RingPosition.of(schema, partition, which);
  }

  /** The selectors must include the partition key. */
  RowAddress addressOf(Row row) {
    return new RowAddress(new Partition(valuesOf(partition, row)), clusteringOf(row));
  }

  List<ByteBuffer> clusteringOf(Row row) {
    return valuesOf(schema.clustering(), row);
  }

  private List<ByteBuffer> valuesOf(List<Column> columns, Row row) {
    return columns.stream()
        .map(column -> requireNonNull(row.getBytesUnsafe(selectors.indexOf(column.cql()))))
        .toList();
  }

  /** The value from which {@link #open} would give this row again, if there is such a column. */
  @Nullable ByteBuffer resumeAt(List<ByteBuffer> clustering) {
    return clustering.size() == prefix.size() ? null : clustering.get(prefix.size());
  }
}
