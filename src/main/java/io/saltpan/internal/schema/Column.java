package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * One column of a table.
 *
 * @param declared the type as CQL declares it, which unlike {@code type} shows what is frozen
 */
public record Column(String name, DataType type, String declared, boolean descending) {

  public String cql() {
    return TableName.quote(name);
  }

  public boolean isTime() {
    return type.equals(DataTypes.TIMESTAMP) || type.equals(DataTypes.TIMEUUID);
  }

  public boolean isFrozen() {
    return declared.startsWith("frozen<");
  }

  /** Whether it is an unfrozen collection. Each element is then a cell, and empty is null. */
  public boolean isOpenCollection() {
    return (type instanceof ListType || type instanceof SetType || type instanceof MapType)
        && !isFrozen();
  }

  /** Whether its value is one cell, whose write time and TTL every server can show. */
  public boolean isOneCell() {
    return !isOpenCollection() && (isFrozen() || !(type instanceof UserDefinedType));
  }

  /** Whether it is an unfrozen list, whose elements a repeat at one timestamp would double. */
  public boolean isOpenList() {
    return type instanceof ListType && !isFrozen();
  }

  /** The columns' names for a message, in brackets. */
  public static String names(List<Column> columns) {
    return "(" + join(columns, Column::toString, ", ") + ")";
  }

  public static String join(List<Column> columns, Function<Column, String> text, String between) {
    return columns.stream().map(text).collect(Collectors.joining(between));
  }

  @Override
  public String toString() {
    return TableName.display(name);
  }
}
