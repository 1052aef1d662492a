package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.cql.Row;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a user's objects into raw values, and rows into objects. */
public interface Mapping<T> {

  /** The columns to select. The clustering columns come first, where the merge expects them. */
  List<Column> selected();

  /** Maps a row of {@link #selected}. The result shares nothing mutable with the row. */
  T read(Row row);

  /** The values of {@link Shape#columns}, in a new array. Some may be {@link Unset}. */
  @Nullable ByteBuffer[] write(T object);
}
