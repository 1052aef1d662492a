package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns that a read fetches from a table, and the SELECT statements that fetch them. */
public final class SelectedColumns {

  private static final int LAST = -1;

  private final Table table;
  private final String head;
  private final String groupHead;
  private final int bucketColumn;
  private final String reversal;
  private final int maxPage;

  /** Selects these columns, of which the clustering columns are the first. */
  public SelectedColumns(Table table, List<Column> columns) {
    this(table, Column.join(columns, Column::cql, ", "), columns);
  }

  /** Selects what this CQL names, which starts with the columns that are {@code known}. */
  public SelectedColumns(Table table, String selectors, List<Column> known) {
    KeyStructure structure = table.structure();
    String from = " FROM " + structure.name().cql() + " WHERE ";
    this.table = table;
    this.head = "SELECT " + selectors + from + structure.partitionCql();
    this.reversal = structure.reversalCql();
    this.maxPage = FetchSize.maxPage(structure.schema());

    Column bucket = structure.bucket().orElse(null);
    this.bucketColumn = bucket == null ? LAST : known.indexOf(bucket);
    String withBucket =
        bucket == null || bucketColumn != LAST ? selectors : selectors + ", " + bucket.cql();
    this.groupHead =
        "SELECT "
            + withBucket
            + from
            + Column.join(
                structure.partition(),
                c -> c.cql() + (c.equals(bucket) ? " IN ?" : " = ?"),
                " AND ");
  }

  /** Selects the least that shows a row to exist. */
  public static SelectedColumns ofKeys(Table table) {
    KeyStructure structure = table.structure();
    return new SelectedColumns(
        table, structure.clustering().isEmpty() ? structure.partition() : structure.clustering());
  }

  public Table table() {
    return table;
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
    return row.getBytesUnsafe(bucketColumn == LAST ? row.size() - 1 : bucketColumn);
  }

  /** The most rows that one request asks for. */
  public int maxPage() {
    return maxPage;
  }
}
