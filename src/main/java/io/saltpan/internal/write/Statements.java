package io.saltpan.internal.write;

import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Template;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.Unset;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The CQL that applies a mutation to one bucket. */
final class Statements {
  private Statements() {}

  static Template.Bound of(Mutation mutation, int bucket) {
    Table table = mutation.table();
    List<ByteBuffer> partition = table.partition(mutation.key(), mutation.period(), bucket);
    if (mutation instanceof Mutation.Put put) {
      return table.insert().bind(insertValues(put, partition));
    } else if (mutation instanceof Mutation.Copy copy) {
      return copy(copy, partition);
    }
    partition.addAll(mutation.rows().values());
    String cql = "DELETE FROM " + table.name().cql() + where(mutation);
    return table.templates().of(cql).bind(partition);
  }

  static List<Template.Bound> ofCompound(Mutation.Compound compound, int bucket) {
    List<ByteBuffer> partition =
        compound.table().partition(compound.key(), compound.period(), bucket);
    return Shape.concat(
        List.of(stamped(compound.change(), compound.written(), partition)),
        compound.beside().apply(new Partition(partition)));
  }

  private static Template.Bound stamped(Mutation change, long written, List<ByteBuffer> partition) {
    if (change instanceof Mutation.Put put) {
      return copy(new Mutation.Copy(put, written, false), partition);
    } else if (change instanceof Mutation.Copy copy) {
      return copy(copy, partition);
    }
    List<ByteBuffer> values = new ArrayList<>();
    values.add(ByteBuffer.allocate(Long.BYTES).putLong(0, written));
    values.addAll(partition);
    values.addAll(change.rows().values());
    String cql = "DELETE FROM " + change.table().name().cql() + " USING TIMESTAMP ?";
    return change.table().templates().of(cql + where(change)).bind(values);
  }

  private static List<@Nullable ByteBuffer> insertValues(
      Mutation.Put put, List<ByteBuffer> partition) {
    List<@Nullable ByteBuffer> values = new ArrayList<>(put.table().shape().columns().size() + 4);
    values.addAll(put.key().values());
    values.addAll(put.rows().fixed());
    values.addAll(put.values());
    values.addAll(partition.subList(put.key().values().size(), partition.size()));
    values.add(ttl(put));
    return values;
  }

  private static ByteBuffer ttl(Mutation.Put put) {
    Integer ttl = put.ttl();
    return ttl == null ? Unset.VALUE : ByteBuffer.allocate(Integer.BYTES).putInt(0, ttl);
  }

  private static Template.Bound copy(Mutation.Copy copy, List<ByteBuffer> partition) {
    Mutation.Put put = copy.cells();
    ByteBuffer timestamp = ByteBuffer.allocate(Long.BYTES).putLong(0, copy.written());
    if (!copy.adds()) {
      List<@Nullable ByteBuffer> values = insertValues(put, partition);
      values.add(timestamp);
      return put.table().stampedInsert().bind(values);
    }
    int at = 0;
    while (Unset.is(put.values().get(at))) {
      at++;
    }
    List<@Nullable ByteBuffer> values = new ArrayList<>(List.of(ttl(put), timestamp));
    values.add(put.values().get(at));
    values.addAll(partition);
    values.addAll(put.rows().values());
    String column = put.table().shape().schema().regular().get(at).cql();
    String cql =
        "UPDATE %s USING TTL ? AND TIMESTAMP ? SET %2$s = %2$s + ?"
            .formatted(put.table().name().cql(), column);
    return put.table().templates().of(cql + where(put)).bind(values);
  }

  /** Whether applying a mutation twice at one timestamp would double a list's elements. */
  static boolean addsToList(Mutation mutation) {
    if (mutation instanceof Mutation.Put put) {
      List<Column> columns = put.table().shape().schema().regular();
      for (int i = 0; i < columns.size(); i++) {
        if (columns.get(i).isOpenList() && hasElements(put.values().get(i))) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Removes the elements that the same put added before. Batched with the put, it spares the new
   * elements, because the server finds the old ones by reading first.
   */
  static Template.Bound undoLists(Mutation.Put put, int bucket) {
    Shape shape = put.table().shape();
    List<Column> lists = new ArrayList<>();
    List<@Nullable ByteBuffer> values = new ArrayList<>();
    for (int i = 0; i < put.values().size(); i++) {
      Column column = shape.schema().regular().get(i);
      if (column.isOpenList()) {
        lists.add(column);
        values.add(hasElements(put.values().get(i)) ? put.values().get(i) : Unset.VALUE);
      }
    }
    values.addAll(put.table().partition(put.key(), put.period(), bucket));
    values.addAll(put.rows().values());
    String removals = Column.join(lists, list -> list.cql() + " = " + list.cql() + " - ?", ", ");
    String cql = "UPDATE " + shape.name().cql() + " SET " + removals + where(put);
    return put.table().templates().of(cql).bind(values);
  }

  private static boolean hasElements(@Nullable ByteBuffer collection) {
    return elementsIn(collection) > 0;
  }

  static int elementsIn(@Nullable ByteBuffer collection) {
    return collection == null || collection.remaining() < Integer.BYTES
        ? 0
        : collection.getInt(collection.position());
  }

  private static String where(Mutation mutation) {
    Shape shape = mutation.table().shape();
    return " WHERE " + shape.partitionCql() + mutation.rows().cql(shape.clustering());
  }
}
