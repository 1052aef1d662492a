package io.saltpan.internal.write;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.LazyStatement.WithValues;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link Write} does to some rows of a partition. */
public sealed interface Change {

  Slice rows();

  /** The bytes of the values that it sends. */
  default long bytes() {
    return bytesOf(rows().fixed());
  }

  /** Whether it can make rows disappear. */
  default boolean deletes() {
    return false;
  }

  /** Whether applying it twice at one timestamp would double a list's elements. */
  default boolean addsToList() {
    return false;
  }

  /** Whether it is a put that writes no live cell, so that only the row's marker is left of it. */
  default boolean isBare() {
    return false;
  }

  /** What must be true of the row for it to take effect, if anything. */
  default @Nullable Condition condition() {
    return null;
  }

  /** How long the cells that it writes live, or null if it writes none. */
  default @Nullable Lifetime lifetime() {
    return null;
  }

  /** Its statements for one partition, with the timestamp unless {@link Write#NO_TIMESTAMP}. */
  List<WithValues> statements(Table table, List<ByteBuffer> partition, long timestamp);

  /**
   * Writes some or all columns of one row.
   *
   * @param values those of {@code columns}, which may be null or unset
   * @param elements adds to and removals from other columns, which are sets or maps
   */
  record Put(
      Slice rows,
      WrittenColumns columns,
      List<@Nullable ByteBuffer> values,
      Lifetime lifetime,
      List<Assignment> elements,
      @Nullable Condition condition)
      implements Change {
    public Put(
        Slice rows, WrittenColumns columns, List<@Nullable ByteBuffer> values, Lifetime lifetime) {
      this(rows, columns, values, lifetime, List.of(), null);
    }

    @Override
    public long bytes() {
      long bytes = bytesOf(rows.fixed()) + bytesOf(values);
      return elements.isEmpty()
          ? bytes
          : bytes
              + bytesOf(elements.stream().<@Nullable ByteBuffer>map(Assignment::value).toList());
    }

    /** Whether it does nothing but replace the values of its columns. */
    public boolean isPlain() {
      return elements.isEmpty() && condition == null;
    }

    @Override
    public List<WithValues> statements(Table table, List<ByteBuffer> partition, long timestamp) {
      return !isPlain()
          ? new PutStatements(this, table, partition, timestamp).all()
          : List.of(
              columns.insert(partition, rows.fixed(), values, lifetime.seconds(table), timestamp));
    }

    /** Its value for a column, which is unset if it does not write that. */
    public @Nullable ByteBuffer valueOf(String column) {
      for (int i = 0; i < values.size(); i++) {
        if (columns.list().get(i).name().equals(column)) {
          return values.get(i);
        }
      }
      return Unset.VALUE;
    }

    /** Whether it leaves no cell in the column at an index. An empty collection is a null. */
    public boolean clears(int index) {
      ByteBuffer value = values.get(index);
      return value == null
          || (!Unset.is(value)
              && columns.list().get(index).isOpenCollection()
              && elementsIn(value) == 0);
    }

    @Override
    public boolean isBare() {
      for (int i = 0; i < values.size(); i++) {
        if (!clears(i) && !Unset.is(values.get(i))) {
          return false;
        }
      }
      return !addsElements();
    }

    boolean addsElements() {
      return elements.stream().anyMatch(Assignment::addsElements);
    }

    @Override
    public boolean addsToList() {
      for (int i = 0; columns.hasLists() && i < values.size(); i++) {
        if (columns.list().get(i).isOpenList() && elementsIn(values.get(i)) > 0) {
          return true;
        }
      }
      return false;
    }

    /**
     * Removes the list elements that an earlier call with the same put added. The server finds them
     * by reading first, so in one batch with the put this spares the new elements.
     */
    WithValues undoLists(Table table, List<ByteBuffer> partition) {
      List<Column> lists = new ArrayList<>();
      List<@Nullable ByteBuffer> bound = new ArrayList<>();
      for (int i = 0; i < values.size(); i++) {
        if (columns.list().get(i).isOpenList()) {
          lists.add(columns.list().get(i));
          bound.add(elementsIn(values.get(i)) > 0 ? values.get(i) : Unset.VALUE);
        }
      }
      String removals = Column.join(lists, list -> list.cql() + " = " + list.cql() + " - ?", ", ");
      return where(
          table, "UPDATE " + table.name().cql() + " SET " + removals, bound, partition, rows);
    }
  }

  /** Leaves a row as it is, for a write that concerns only its side table. */
  record None(Slice rows) implements Change {
    @Override
    public List<WithValues> statements(Table table, List<ByteBuffer> partition, long timestamp) {
      return List.of();
    }
  }

  /** Adds elements to a set or map, and leaves its others alone. Its write has a timestamp. */
  record AddElements(Slice rows, Column column, ByteBuffer elements, Lifetime lifetime)
      implements Change {

    @Override
    public long bytes() {
      return bytesOf(rows.fixed()) + elements.remaining();
    }

    @Override
    public List<WithValues> statements(Table table, List<ByteBuffer> partition, long timestamp) {
      Integer ttl = lifetime.seconds(table);
      String cql =
          "UPDATE %s USING TTL ? AND TIMESTAMP ? SET %2$s = %2$s + ?"
              .formatted(table.name().cql(), column.cql());
      List<ByteBuffer> bound =
          List.of(
              ttl == null ? Unset.VALUE : IntegerValues.encode(DataTypes.INT, ttl),
              IntegerValues.encode(DataTypes.BIGINT, timestamp),
              elements);
      return List.of(where(table, cql, bound, partition, rows));
    }
  }

  /**
   * Deletes a row, a range of rows, or all of them.
   *
   * @param columns those to clear in one row, or none to delete whole rows
   */
  record Delete(Slice rows, List<Column> columns) implements Change {
    public Delete(Slice rows) {
      this(rows, List.of());
    }

    @Override
    public boolean deletes() {
      return true;
    }

    @Override
    public List<WithValues> statements(Table table, List<ByteBuffer> partition, long timestamp) {
      String names = columns.isEmpty() ? "" : Column.join(columns, Column::cql, ", ") + " ";
      String cql = "DELETE " + names + "FROM " + table.name().cql();
      if (timestamp == Write.NO_TIMESTAMP) {
        return List.of(where(table, cql, List.of(), partition, rows));
      }
      List<ByteBuffer> bound = List.of(IntegerValues.encode(DataTypes.BIGINT, timestamp));
      return List.of(where(table, cql + " USING TIMESTAMP ?", bound, partition, rows));
    }
  }

  private static WithValues where(
      Table table,
      String head,
      List<? extends @Nullable ByteBuffer> headValues,
      List<ByteBuffer> partition,
      Slice rows) {
    List<@Nullable ByteBuffer> values = new ArrayList<>(headValues);
    values.addAll(partition);
    values.addAll(rows.values());
    KeyStructure structure = table.structure();
    String cql = head + " WHERE " + structure.partitionCql() + rows.cql(structure.clustering());
    return table.statements().of(cql).bind(values);
  }

  static int elementsIn(@Nullable ByteBuffer collection) {
    return collection == null || collection.remaining() < Integer.BYTES
        ? 0
        : collection.getInt(collection.position());
  }

  static long bytesOf(List<? extends @Nullable ByteBuffer> values) {
    long bytes = 0;
    for (ByteBuffer value : values) {
      bytes += Integer.BYTES + (value == null ? 0 : value.remaining());
    }
    return bytes;
  }
}
