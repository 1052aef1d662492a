package io.saltpan.internal.counter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.type.DataType;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.mapping.SelectedRow;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.OwnTable;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Lifetime;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WrittenColumns;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Creates a table of counters, and makes its statements. It is a stored format: see
 * docs/formats.md.
 */
public final class CounterTable {
  private static final String NAME = "saltpan_slot";
  private static final String STATE = "saltpan_state";
  private static final String STATE_TYPE = "frozen<tuple<bigint, bigint, bigint, bigint, bigint>>";

  /**
   * Where start rows keep their state. Two consumers may write one with the same timestamp, and a
   * set keeps both. Of two plain cells with a TTL, the server would keep the one that lives longer.
   * A write with a later timestamp replaces the whole set.
   */
  private static final String STARTS = "saltpan_starts";

  private static final String STARTS_TYPE = "set<" + STATE_TYPE + ">";

  /**
   * Maps the columns, in the order that {@link #slotOf} takes, so that the table opens like any
   * other.
   */
  public record SlotRow(
      String saltpanSlot, TupleValue saltpanState, Set<TupleValue> saltpanStarts) {}

  private final Table table;
  private final WrittenColumns state;
  private final WrittenColumns starts;
  private final LazyStatement selectAll;
  private final LazyStatement selectTwo;

  public CounterTable(Table table) {
    String select =
        "SELECT %s, %s, %s FROM %s WHERE %s"
            .formatted(NAME, STATE, STARTS, table.name().cql(), table.structure().partitionCql());
    this.table = table;
    this.state = new WrittenColumns(table, List.of(table.structure().schema().column(STATE)));
    this.starts = new WrittenColumns(table, List.of(table.structure().schema().column(STARTS)));
    this.selectAll = table.statements().of(select);
    this.selectTwo = table.statements().of(select + " AND " + NAME + " IN (?, ?)");
  }

  /**
   * Creates the table unless it exists, and refuses one that is not what was asked for. Blocks.
   *
   * @param key may be empty if the table exists
   */
  public static TableSchema createIfMissing(
      CqlSession session, TableName name, List<Column> key, int ttl) {
    if (!TableCreator.exists(session, name)) {
      if (key.isEmpty()) {
        throw name.refuse(
            "there is no such table, and no key to create it with. Add key(column, type).");
      }
      // Instances that start together agree on the id, and a table that was dropped had another.
      String identity =
          name.cql() + new LayoutTable(session, name).lastTableId().map(UUID::toString).orElse("");
      TableCreator.create(
          session,
          name,
          new OwnTable(
              name,
              "(%s, %s text, %s %s, %s %s, PRIMARY KEY ((%s), %2$s)) WITH default_time_to_live = %s AND ID = %s"
                  .formatted(
                      Column.join(key, column -> column.cql() + " " + column.declared(), ", "),
                      NAME,
                      STATE,
                      STATE_TYPE,
                      STARTS,
                      STARTS_TYPE,
                      Column.join(key, Column::cql, ", "),
                      ttl,
                      UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)))));
    }
    // Also if another instance has just created it.
    TableCreator.awaitOnEveryNode(session, name);
    TableSchema schema = SchemaReader.read(session, name);
    if (!isOne(schema)) {
      throw name.refuse(
          "it is not a table of counters. Choose a name that is free, and Saltpan creates one.");
    }
    if (!key.isEmpty() && !namesAndTypes(key).equals(namesAndTypes(schema.partitionKey()))) {
      throw name.refuse(
          "its key is %s, and not %s. Declare that, or choose another name."
              .formatted(describe(schema.partitionKey()), describe(key)));
    }
    return schema;
  }

  /** Whether a table is one of counters. */
  public static boolean isOne(TableSchema schema) {
    return describe(schema.clustering()).equals("(" + NAME + " text)")
        && has(schema, STATE, STATE_TYPE)
        && has(schema, STARTS, STARTS_TYPE);
  }

  private static boolean has(TableSchema schema, String name, String type) {
    return schema.findColumn(name).filter(column -> column.declared().equals(type)).isPresent();
  }

  /** One type can be spelt in several ways, such as a user's type with or without its keyspace. */
  private static List<Map.Entry<String, DataType>> namesAndTypes(List<Column> columns) {
    return columns.stream().map(column -> Map.entry(column.name(), column.type())).toList();
  }

  private static String describe(List<Column> columns) {
    return "(" + Column.join(columns, column -> column + " " + column.declared(), ", ") + ")";
  }

  Table table() {
    return table;
  }

  LazyStatement.WithValues select(Key counter, @Nullable String only) {
    return only == null
        ? selectAll.bind(counter.values())
        : selectTwo.bind(
            KeyStructure.concat(counter.values(), List.of(text(Slot.RESET), text(only))));
  }

  /** From a row that has the columns of a {@link SlotRow}. */
  public Slot slotOf(SelectedRow row) {
    // A masked row reads as null or as zeros, and the next add would overwrite its total. The
    // schema may not show a new mask yet, so the row itself is checked too.
    Slot slot = Slot.decode(requireNonNull(row.value(0)), row.value(1), row.value(2));
    Set<String> hidden = table.catalog().schema().snapshot().masks().hidden();
    if (slot == null || hidden.contains(STATE) || hidden.contains(STARTS)) {
      throw new SaltpanException(
          table.name()
              + ": a counter's row is masked for this role, or was changed by another client. Grant UNMASK, or delete that row.");
    }
    return slot;
  }

  Write put(Key counter, Slot slot, int ttl) {
    return new Write(
        table,
        counter,
        0,
        new Change.Put(
            Slice.of(List.of(text(slot.name()))),
            slot.startedSlot() == null ? state : starts,
            List.of(slot.encode()),
            new Lifetime(ttl, Long.MAX_VALUE)));
  }

  private static ByteBuffer text(String value) {
    return ByteBuffer.wrap(value.getBytes(UTF_8));
  }
}
