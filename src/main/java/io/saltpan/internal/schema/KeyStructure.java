package io.saltpan.internal.schema;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A table's columns by their role, and the CQL that names them: the key that users pass, the
 * clustering columns, and the bucket and period columns that Saltpan computes.
 *
 * @param key the partition key without those two
 * @param primaryKey the key, then the clustering columns
 * @param columns the primary key, then the regular columns
 * @param partition the key, then the period and bucket columns: the order of a partition's values
 */
public record KeyStructure(
    TableSchema schema,
    Optional<Column> bucket,
    Optional<Column> period,
    List<Column> key,
    List<Column> primaryKey,
    List<Column> columns,
    List<Column> partition) {

  /** Sets the two columns apart, once they are seen to be distinct parts of the partition key. */
  public static KeyStructure of(
      TableSchema schema, Optional<String> bucket, Optional<String> period) {
    List<Column> key = new ArrayList<>(schema.partitionKey());
    Optional<Column> bucketColumn = bucket.map(name -> take(schema, key, name, "bucket"));
    Optional<Column> periodColumn = period.map(name -> take(schema, key, name, "period"));
    List<Column> primaryKey = concat(key, schema.clustering());
    return new KeyStructure(
        schema,
        bucketColumn,
        periodColumn,
        List.copyOf(key),
        primaryKey,
        concat(primaryKey, schema.regular()),
        concat(key, Stream.concat(periodColumn.stream(), bucketColumn.stream()).toList()));
  }

  private static Column take(TableSchema schema, List<Column> key, String name, String role) {
    Column column = schema.column(name);
    if (!schema.partitionKey().contains(column)) {
      throw schema.refuse(
          "the %s column %s is outside the partition key %s, so it would spread nothing. Name one of those, or create the table with it there."
              .formatted(role, column, Column.names(schema.partitionKey())));
    }
    if (!key.remove(column)) {
      throw schema.refuse(
          column + " cannot hold both the bucket and the period. Give each a column.");
    }
    return column;
  }

  /** This structure once columns outside the primary key have been added or dropped. */
  public KeyStructure withSchema(TableSchema altered) {
    return of(altered, bucket.map(Column::name), period.map(Column::name));
  }

  public TableName name() {
    return schema.name();
  }

  public IllegalArgumentException refuse(String problem) {
    return schema.refuse(problem);
  }

  public List<Column> clustering() {
    return schema.clustering();
  }

  /** The position of a column that a query restricts, which must be a clustering column. */
  public int clusteringIndex(String name) {
    Column column = schema.column(name);
    int index = clustering().indexOf(column);
    if (index < 0) {
      throw refuse(
          "cannot restrict %s, which is not a clustering column. Pass the key to query(…), and restrict only %s."
              .formatted(column, Column.names(clustering())));
    }
    return index;
  }

  /** The position of the clustering column that {@code Query.last} restricts. */
  public int firstTimeIndex() {
    for (int i = 0; i < clustering().size(); i++) {
      if (clustering().get(i).isTime()) {
        return i;
      }
    }
    throw refuse(
        "last needs a timestamp or timeuuid among the clustering columns %s. Use gte."
            .formatted(Column.names(clustering())));
  }

  /** The bucket and period columns, in the order of {@link #partition}. */
  public List<Column> hidden() {
    return partition.subList(key.size(), partition.size());
  }

  /** The start of an insert that binds {@link #primaryKey}, these columns, then {@link #hidden}. */
  public String insertCql(List<Column> regular) {
    List<Column> all = concat(concat(primaryKey, regular), hidden());
    return "INSERT INTO %s (%s) VALUES (%s)"
        .formatted(
            name().cql(), Column.join(all, Column::cql, ", "), Column.join(all, c -> "?", ", "));
  }

  /** A condition that binds {@link #partition}. */
  public String partitionCql() {
    return Column.join(partition, column -> column.cql() + " = ?", " AND ");
  }

  /** The clause that reads a partition backwards. */
  public String reversalCql() {
    return clustering().isEmpty()
        ? ""
        : " ORDER BY "
            + Column.join(clustering(), c -> c.cql() + (c.descending() ? " ASC" : " DESC"), ", ");
  }

  /** Two lists as one. */
  public static <E> List<E> concat(List<E> first, List<E> second) {
    List<E> both = new ArrayList<>(first.size() + second.size());
    both.addAll(first);
    both.addAll(second);
    return both;
  }
}
