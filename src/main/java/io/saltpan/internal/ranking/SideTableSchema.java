package io.saltpan.internal.ranking;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.OwnTable;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Defines and creates a ranking's side table. It is a stored format: see docs/formats.md. */
public final class SideTableSchema {
  /** True for entries. States sort first, so listing partitions passes no tombstones of entries. */
  static final Column INDEXED = column(RankingDefinition.INDEXED_COLUMN, DataTypes.BOOLEAN);

  static final Column LOOSE = column("saltpan_loose", DataTypes.BOOLEAN);
  static final String SCORE = "saltpan_score";
  static final Column LEVEL = column("saltpan_level", DataTypes.TINYINT);
  static final Column MOVES = column("saltpan_moves", DataTypes.SMALLINT);
  static final Column DELETED = column("saltpan_deleted", DataTypes.BOOLEAN);

  private final KeyStructure main;
  private final TableName name;
  private final List<Column> clustering;
  private final List<Column> regular;

  public SideTableSchema(KeyStructure main, Column score, boolean lowestFirst) {
    Column ceiling =
        new Column(
            score.name() + RankingDefinition.CEILING_SUFFIX,
            score.type(),
            score.declared(),
            !lowestFirst);
    this.main = main;
    this.name = RankingDefinition.sideTableOf(main.name());
    this.clustering = KeyStructure.concat(List.of(INDEXED, ceiling, LOOSE), main.clustering());
    this.regular = List.of(column(SCORE, score.type()), LEVEL, MOVES, DELETED);
  }

  private static Column column(String name, DataType type) {
    return new Column(name, type, type.asCql(false, true), false);
  }

  /** Creates the table unless it exists, and waits until every node has it. Blocks. */
  void createIfMissing(CqlSession session) {
    TableCreator.createIfMissing(session, main.name(), definition());
  }

  /**
   * Read repair is off because it mends only the rows that a read touched, and so could bring a
   * replica the delete of an entry without the entry that replaces it.
   */
  public OwnTable definition() {
    List<Column> partition = main.schema().partitionKey();
    List<Column> all = KeyStructure.concat(KeyStructure.concat(partition, clustering), regular);
    String definition =
        "(%s, PRIMARY KEY ((%s), %s)) WITH CLUSTERING ORDER BY (%s) AND read_repair = 'NONE' AND gc_grace_seconds = %s"
            .formatted(
                Column.join(all, c -> c.cql() + " " + c.declared(), ", "),
                Column.join(partition, Column::cql, ", "),
                Column.join(clustering, Column::cql, ", "),
                Column.join(clustering, c -> c.cql() + (c.descending() ? " DESC" : " ASC"), ", "),
                main.schema().gcGraceSeconds());
    // Instances that start together agree on the id, and no table of another shape has had it.
    byte[] identity = (main.schema().id() + definition).getBytes(UTF_8);
    return new OwnTable(name, definition + " AND ID = " + UUID.nameUUIDFromBytes(identity));
  }

  /** The shape of the side table on the server, which must be that of this ranking. */
  KeyStructure structureOf(TableSchema actual) {
    if (!actual.partitionKey().equals(main.schema().partitionKey())
        || !actual.clustering().equals(clustering)
        || !actual.regular().containsAll(regular)) {
      throw main.refuse(
          "%s is not the side table of this score column and direction, and a table has only one ranking. Open the ranking as before, or drop that table and rebuild."
              .formatted(name));
    }
    TableSchema schema =
        new TableSchema(
            name,
            actual.id(),
            actual.partitionKey(),
            clustering,
            regular,
            0,
            actual.gcGraceSeconds());
    return KeyStructure.of(schema, main.bucket().map(Column::name), Optional.empty());
  }
}
