package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.merge.RowOrder;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** The columns that a read gives of each row, and the SELECT statements that fetch them. */
public final class SelectedColumns {
  /** Types whose equal values have equal bytes. The decimals 1.0 and 1.00, for one, do not. */
  private static final Set<DataType> ONE_ENCODING =
      Set.of(
          DataTypes.ASCII,
          DataTypes.TEXT,
          DataTypes.BLOB,
          DataTypes.TINYINT,
          DataTypes.SMALLINT,
          DataTypes.INT,
          DataTypes.BIGINT,
          DataTypes.TIMESTAMP,
          DataTypes.DATE,
          DataTypes.TIME,
          DataTypes.UUID,
          DataTypes.TIMEUUID,
          DataTypes.INET);

  private final Table table;
  private final List<Column> columns;
  private final RowSizes rowSizes;
  private final String head;
  private final String groupHead;
  private final int bucketColumn;
  private final String reversal;
  private final int maxPage;

  /** Where each column is in a fetched row, or -1 if it is not fetched. Null if all are. */
  private final int @Nullable [] fetchedAt;

  private final RowOrder order;
  private final RowOrder reversedOrder;

  /** By the number of clustering columns that a query fixes, if such columns may be left out. */
  private @Nullable AtomicReferenceArray<SelectedColumns> withoutFixed;

  /** Selects these columns, of which the clustering columns are the first. */
  public SelectedColumns(Table table, List<Column> columns) {
    this(table, columns, "");
  }

  /**
   * Selects these columns, and then what the CQL in {@code more} names, with any comma that it
   * needs.
   */
  public SelectedColumns(Table table, List<Column> columns, String more) {
    this(table, columns, columns, more, new RowSizes(table.structure(), columns));
  }

  private SelectedColumns(
      Table table, List<Column> columns, List<Column> fetched, String more, RowSizes rowSizes) {
    KeyStructure structure = table.structure();
    String select = "SELECT " + Column.join(fetched, Column::cql, ", ") + more;
    String from = " FROM " + structure.name().cql() + " WHERE ";
    this.table = table;
    this.columns = columns;
    this.rowSizes = rowSizes;
    this.head = select + from + structure.partitionCql();
    this.reversal = structure.reversalCql();
    this.maxPage = FetchSize.maxPage(structure.schema());
    this.fetchedAt =
        fetched.size() == columns.size()
            ? null
            : columns.stream().mapToInt(fetched::indexOf).toArray();
    int unfetched =
        (int)
            structure.clustering().stream()
                .filter(c -> columns.contains(c) && !fetched.contains(c))
                .count();
    this.order = table.order(false).withoutFirst(unfetched);
    this.reversedOrder = table.order(true).withoutFirst(unfetched);

    Column bucket = structure.bucket().orElse(null);
    this.bucketColumn = bucket == null ? -1 : fetched.indexOf(bucket);
    this.groupHead =
        select
            + (bucket == null || bucketColumn >= 0 ? "" : ", " + bucket.cql())
            + from
            + Column.join(
                structure.partition(),
                c -> c.cql() + (c.equals(bucket) ? " IN ?" : " = ?"),
                " AND ");
  }

  /** Gives these columns, but does not fetch those whose values a query fixes. */
  public static SelectedColumns unlessFixed(Table table, List<Column> columns) {
    SelectedColumns selection = new SelectedColumns(table, columns);
    selection.withoutFixed = new AtomicReferenceArray<>(table.structure().clustering().size() + 1);
    return selection;
  }

  /** Selects the least that shows a row to exist. */
  public static SelectedColumns ofKeys(Table table) {
    KeyStructure structure = table.structure();
    return new SelectedColumns(
        table, structure.clustering().isEmpty() ? structure.partition() : structure.clustering());
  }

  /** The selection for a query that fixes its key and this many leading clustering columns. */
  SelectedColumns given(int fixed) {
    // The server would give a mask in place of the value that the query has.
    if (withoutFixed == null || !table.catalog().schema().snapshot().masks().hidden().isEmpty()) {
      return this;
    }
    SelectedColumns known = withoutFixed.get(fixed);
    if (known == null) {
      List<Column> fetched = new ArrayList<>(columns);
      table.structure().key().stream()
          .filter(SelectedColumns::hasOneEncoding)
          .forEach(fetched::remove);
      table.structure().clustering().stream()
          .limit(fixed)
          .takeWhile(SelectedColumns::hasOneEncoding)
          .forEach(fetched::remove);
      known = fetched.isEmpty() ? this : new SelectedColumns(table, columns, fetched, "", rowSizes);
      withoutFixed.set(fixed, known);
    }
    return known;
  }

  private static boolean hasOneEncoding(Column column) {
    return ONE_ENCODING.contains(column.type());
  }

  /** The value of the column at an index: from the row, or else from what the query fixes. */
  @Nullable ByteBuffer valueOf(int column, Row row, RawRow.Origin origin) {
    int at = fetchedAt == null ? column : fetchedAt[column];
    if (at >= 0) {
      return row.getBytesUnsafe(at);
    }
    KeyStructure structure = table.structure();
    return column < structure.clustering().size()
        ? origin.fixed().get(column).duplicate()
        : origin.partition().get(structure.key().indexOf(columns.get(column))).duplicate();
  }

  public Table table() {
    return table;
  }

  public RowSizes rowSizes() {
    return rowSizes;
  }

  /** The order of the fetched rows, which start with the clustering columns that were fetched. */
  RowOrder order(boolean reversed) {
    return reversed ? reversedOrder : order;
  }

  /** Selects from one partition, with no LIMIT: the server stops paging once a limit is reached. */
  public String cql(String conditions, boolean reversed) {
    return reversed ? head + conditions + reversal : head + conditions;
  }

  /** Selects from a list of buckets. A page as large as the limit lets the server skip paging. */
  String groupCql(String conditions) {
    return groupHead + conditions + " PER PARTITION LIMIT ? LIMIT ?";
  }

  /** The value of the bucket column in a row of {@link #groupCql}. */
  @Nullable ByteBuffer bucketOf(Row row) {
    return row.getBytesUnsafe(bucketColumn < 0 ? row.size() - 1 : bucketColumn);
  }

  /** The most rows that one request asks for. */
  public int maxPage() {
    return maxPage;
  }
}
