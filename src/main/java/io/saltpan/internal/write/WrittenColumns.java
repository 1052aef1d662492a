package io.saltpan.internal.write;

import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.Arrays;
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
    boolean timestamped = timestamp != Write.NO_TIMESTAMP;
    @Nullable ByteBuffer[] values =
        new ByteBuffer[partition.size() + clustering.size() + cells.size() + (timestamped ? 2 : 1)];
    int at = copy(partition, 0, keySize, values, 0);
    at = copy(clustering, 0, clustering.size(), values, at);
    at = copy(cells, 0, cells.size(), values, at);
    at = copy(partition, keySize, partition.size(), values, at);
    values[at] = ttl == null ? Unset.VALUE : ByteBuffer.allocate(Integer.BYTES).putInt(0, ttl);
    if (timestamped) {
      values[at + 1] = ByteBuffer.allocate(Long.BYTES).putLong(0, timestamp);
    }
    return (timestamped ? insertWithTimestamp : insert).bind(Arrays.asList(values));
  }

  /** Returns the next free index. This runs for every row, and {@code addAll} would copy twice. */
  private static int copy(
      List<? extends @Nullable ByteBuffer> source,
      int from,
      int to,
      @Nullable ByteBuffer[] target,
      int at) {
    for (int i = from; i < to; i++) {
      target[at + i - from] = source.get(i);
    }
    return at + to - from;
  }
}
