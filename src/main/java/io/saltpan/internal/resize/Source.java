package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Template;
import io.saltpan.internal.request.Templates;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The table that rows are copied from. A row that it gives ends with its own first clustering
 * value, if any.
 *
 * @param partition its partition key, in the order of a {@link Partition}'s values
 */
public record Source(
    TableSchema schema, List<Column> partition, Templates templates, String select) {

  /**
   * Selects the target's primary key, then the value, write time and TTL of each regular column.
   * Checks that each cell can be read so, and written twice with no harm.
   */
  static Source of(CqlSession session, TableSchema schema, List<Column> partition, Table target) {
    List<String> selectors = new ArrayList<>();
    target.shape().primaryKey().forEach(column -> selectors.add(column.cql()));
    for (Column column : schema.regular()) {
      if (target.shape().schema().column(column.name()).isOpenList()) {
        throw target
            .name()
            .refuse(
                "the list %s cannot be copied, since a repeated copy would double its elements. Copy the rows to a table where it is frozen."
                    .formatted(column));
      }
      selectors.add("%1$s, WRITETIME(%1$s), TTL(%1$s)".formatted(column.cql()));
    }
    schema.clustering().stream().limit(1).forEach(column -> selectors.add(column.cql()));
    String select =
        "SELECT %s FROM %s WHERE %s"
            .formatted(
                String.join(", ", selectors),
                schema.name().cql(),
                Column.join(partition, column -> column.cql() + " = ?", " AND "));
    try {
      session.prepare(TableSchema.tagged(select, schema.id()));
    } catch (InvalidQueryException e) {
      throw schema
          .name()
          .refuse(
              "its rows cannot be copied, since this server does not give the write time of every column (%s). Cassandra 5.0 does."
                  .formatted(e.getMessage()));
    }
    return new Source(schema, partition, new Templates(schema.id()), select);
  }

  /** Selects a partition, from this value of its first clustering column unless that is null. */
  Template.Bound rowsOf(Partition where, @Nullable ByteBuffer from) {
    if (from == null) {
      return templates.of(select).bind(where.values());
    }
    Column first = schema.clustering().get(0);
    return templates
        .of(select + " AND " + first.cql() + (first.descending() ? " <= ?" : " >= ?"))
        .bind(Shape.concat(where.values(), List.of(from)));
  }
}
