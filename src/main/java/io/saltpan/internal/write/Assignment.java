package io.saltpan.internal.write;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.MapType;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.LinkedHashSet;
import org.jspecify.annotations.Nullable;

/** What an update does to one column. */
public record Assignment(Column column, Assignment.Verb verb, @Nullable ByteBuffer value) {
  /** Whether it replaces the value, or changes some elements of a set or map. */
  public enum Verb {
    SET,
    ADD,
    REMOVE
  }

  /**
   * Encodes a caller's value by a version of the schema, and refuses what cannot be written safely.
   */
  public static Assignment of(
      TableSchema schema, Codecs codecs, String name, Verb verb, @Nullable Object value) {
    Column column =
        regularColumn(
            schema,
            name,
            "cannot update %s, which is part of the primary key. Delete the row, and put another.");
    if (verb == Verb.SET) {
      return new Assignment(column, verb, codecs.encodeValue(column, value));
    }
    if (column.isOpenList()) {
      throw schema.refuse(
          "cannot add to or remove from the list %s, since a repeated write would change it twice. Set the whole list, or use a set, or a map by timeuuid."
              .formatted(column));
    } else if (!column.isOpenCollection()) {
      throw schema.refuse(
          "cannot add to or remove from %s (%s), which is not a set or map that is not frozen. Set its whole value, or for a number use Saltpan.counters."
              .formatted(column, column.declared()));
    }
    Column operand =
        verb == Verb.REMOVE && column.type() instanceof MapType
            ? new Column(column.name(), operandType(column, verb), "set of keys", false)
            : column;
    return new Assignment(
        column,
        verb,
        codecs.encodeValue(
            operand,
            value instanceof Collection<?> elements ? new LinkedHashSet<>(elements) : value));
  }

  /** The type of the value that a verb takes: the column's own, or a set of a map's keys. */
  static DataType operandType(Column column, Verb verb) {
    return verb == Verb.REMOVE && column.type() instanceof MapType map
        ? DataTypes.setOf(map.getKeyType())
        : column.type();
  }

  /** Finds a column. {@code ifKey} is the problem if it is in the primary key. */
  static Column regularColumn(TableSchema schema, String name, String ifKey) {
    Column column = schema.column(name);
    if (!schema.regular().contains(column)) {
      throw schema.refuse(ifKey.formatted(column));
    }
    return column;
  }

  /** Whether it leaves a live cell, as only an add of some elements does. */
  boolean addsElements() {
    return verb == Verb.ADD && Change.elementsIn(value) > 0;
  }

  /** Its part of an UPDATE, which binds {@link #value}. */
  String cql() {
    return switch (verb) {
      case SET -> column.cql() + " = ?";
      case ADD -> column.cql() + " = " + column.cql() + " + ?";
      case REMOVE -> column.cql() + " = " + column.cql() + " - ?";
    };
  }
}
