package io.saltpan.internal.schema;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table as the server describes it. */
public record TableSchema(
    TableName name,
    UUID id,
    List<Column> partitionKey,
    List<Column> clustering,
    List<Column> regular,
    int defaultTtl,
    int gcGraceSeconds) {

  public List<Column> columns() {
    return Stream.of(partitionKey, clustering, regular).flatMap(List::stream).toList();
  }

  /** Finds a column by its exact name, or else by its name as CQL would read it. */
  public Column column(@Nullable String column) {
    String wanted = name.given("a column name", column);
    return findColumn(wanted)
        .orElseThrow(
            () ->
                name.refuse(
                    "there is no column %s. Use one of %s."
                        .formatted(wanted, Column.names(columns()))));
  }

  public IllegalArgumentException refuse(String problem) {
    return name.refuse(problem);
  }

  /** Like {@link #column}, but empty if there is none. */
  public Optional<Column> findColumn(String column) {
    return find(column).or(() -> find(TableName.unquote(column)));
  }

  private Optional<Column> find(String exact) {
    for (List<Column> group : List.of(clustering, partitionKey, regular)) {
      for (Column column : group) {
        if (column.name().equals(exact)) {
          return Optional.of(column);
        }
      }
    }
    return Optional.empty();
  }

  /**
   * Marks a statement as this table's. The driver caches prepared statements by their text, and
   * would otherwise serve the column types of a dropped table of the same name.
   */
  public static String tagged(String cql, UUID id) {
    return cql + " /* " + id + " */";
  }
}
