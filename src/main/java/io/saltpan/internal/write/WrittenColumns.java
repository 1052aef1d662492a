package io.saltpan.internal.write;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The regular columns that some puts write, with their statements. A put names no other column, so
 * adding or dropping another column does not affect it.
 */
public final class WrittenColumns {
  private final Table table;
  private final List<Column> list;
  private final boolean hasLists;
  private final LazyStatement insert;
  private final LazyStatement insertWithTimestamp;

  public WrittenColumns(Table table, List<Column> list) {
    String cql = table.structure().insertCql(list) + " USING TTL ?";
    this.table = table;
    this.list = list;
    this.hasLists = list.stream().anyMatch(Column::isOpenList);
    this.insert = table.statements().of(cql);
    this.insertWithTimestamp = table.statements().of(cql + " AND TIMESTAMP ?");
  }

  public Table table() {
    return table;
  }

  public List<Column> list() {
    return list;
  }

  /** Whether any is a list that is not frozen. */
  boolean hasLists() {
    return hasLists;
  }

  /**
   * Inserts a row into a partition.
   *
   * @param ttl null for the table's default
   * @param timestamp {@link Write#NO_TIMESTAMP} for that of the request
   */
  public LazyStatement.WithValues insert(
      List<ByteBuffer> partition,
      List<ByteBuffer> clustering,
      List<? extends @Nullable ByteBuffer> cells,
      @Nullable Integer ttl,
      long timestamp) {
    int keySize = table.structure().key().size();
    List<@Nullable ByteBuffer> values =
        new ArrayList<>(partition.size() + clustering.size() + cells.size() + 2);
    values.addAll(partition.subList(0, keySize));
    values.addAll(clustering);
    values.addAll(cells);
    values.addAll(partition.subList(keySize, partition.size()));
    values.add(ttl == null ? Unset.VALUE : ByteBuffer.allocate(Integer.BYTES).putInt(0, ttl));
    if (timestamp == Write.NO_TIMESTAMP) {
      return insert.bind(values);
    }
    values.add(IntegerValues.encode(DataTypes.BIGINT, timestamp));
    return insertWithTimestamp.bind(values);
  }
}
