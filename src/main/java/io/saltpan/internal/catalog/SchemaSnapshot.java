package io.saltpan.internal.catalog;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.ColumnMasks;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableSchema;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the server said of a table's schema at one moment.
 *
 * @param side the table that has the name of its ranking's side table, if there is one
 * @param ranking the ranking that {@code side} was made for
 * @param addsCreatedAt the timestamp with which the first {@code add} to a member created the table
 *     for adds, or zero if there is none
 */
public record SchemaSnapshot(
    TableSchema table,
    @Nullable TableSchema side,
    Optional<RankingDefinition> ranking,
    long addsCreatedAt,
    ColumnMasks masks) {

  /** Reads the schema from {@code node}, or from any node if that is null. Blocks. */
  public static SchemaSnapshot read(CqlSession session, TableSchema table, @Nullable Node node) {
    Optional<TableSchema> side =
        SchemaReader.find(session, RankingDefinition.sideTableOf(table.name()), node);
    return new SchemaSnapshot(
        table,
        side.orElse(null),
        side.flatMap(found -> RankingDefinition.of(table, found)),
        side.isPresent()
            ? SchemaReader.columnCreatedAt(
                session,
                RankingDefinition.addsTableOf(table.name()),
                RankingDefinition.SLOTS_COLUMN,
                node)
            : 0,
        ColumnMasks.read(session, table));
  }

  public boolean takesAdds() {
    return addsCreatedAt != 0;
  }

  /** The first of some columns whose values this role would get masked. */
  public Optional<Column> firstHidden(List<Column> columns) {
    return columns.stream().filter(column -> masks.hidden().contains(column.name())).findFirst();
  }

  /** The remedy to give in an error about a masked column. */
  public String unmaskAdvice() {
    return "Run GRANT UNMASK ON %s TO <role>.".formatted(table.name());
  }
}
