package io.saltpan.internal.mapping;

import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.schema.Column;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts a user's objects to the bytes of their columns, and the driver's rows to objects. */
public interface Mapping<T> {

  /** The columns to select. The clustering columns come first, where the merge expects them. */
  List<Column> selected();

  /** Maps a row of {@link #selected}. The result shares nothing mutable with the row. */
  T read(SelectedRow row);

  /** Whether it hands the driver's row to a user, so that no selected column may be left out. */
  boolean needsWholeRows();

  /** The regular columns that it writes. */
  List<Column> written();

  /** A new array of the primary key and {@link #written}. Some values may be {@link Unset}. */
  @Nullable ByteBuffer[] write(T object);

  /** Whether it maps all columns, and so has to be made again when the table's columns change. */
  default boolean followsColumns() {
    return false;
  }

  /** The names of the components that it maps, and for which the table has no column yet. */
  default List<String> awaiting() {
    return List.of();
  }
}
