package io.saltpan.internal.layout;

import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.util.List;
import java.util.Optional;

/** The score column and direction of a table's ranking, and how its side table is recognised. */
public record RankingDefinition(String column, boolean lowestFirst) {
  /** The side table's first clustering column, by which it is told from a user's own table. */
  public static final String INDEXED_COLUMN = "saltpan_indexed";

  /** Follows the score column's name in that of the side table's second clustering column. */
  public static final String CEILING_SUFFIX = "_ceiling";

  /** The column by which the table of a ranking's adds is told from a user's own table. */
  public static final String SLOTS_COLUMN = "saltpan_slots";

  private static final String TABLE_SUFFIX = "_ranking";

  /** The name that a table's side table has, if there is one. It is a stored format. */
  public static TableName sideTableOf(TableName table) {
    return table.withSuffix(TABLE_SUFFIX);
  }

  /** The name of the table that holds the adds to a table's members. It is a stored format. */
  public static TableName addsTableOf(TableName table) {
    return table.withSuffix(TABLE_SUFFIX + "_adds");
  }

  /** The ranking that {@code side} serves, if it has the shape of {@code table}'s side table. */
  public static Optional<RankingDefinition> of(TableSchema table, TableSchema side) {
    List<Column> clustering = side.clustering();
    if (clustering.size() != 3 + table.clustering().size()
        || !clustering.get(0).name().equals(INDEXED_COLUMN)
        || !clustering.subList(3, clustering.size()).equals(table.clustering())
        || !side.partitionKey().equals(table.partitionKey())) {
      return Optional.empty();
    }
    Column ceiling = clustering.get(1);
    return table.regular().stream()
        .filter(score -> ceiling.name().equals(score.name() + CEILING_SUFFIX))
        .filter(score -> ceiling.type().equals(score.type()))
        .map(score -> new RankingDefinition(score.name(), !ceiling.descending()))
        .findAny();
  }
}
