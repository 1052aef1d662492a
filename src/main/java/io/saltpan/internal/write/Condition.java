package io.saltpan.internal.write;

import io.saltpan.CallOptions;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What must be true of a row for a put to take effect.
 *
 * <p>A row has one partition, so a condition on it is an ordinary lightweight transaction. Its
 * outcome cannot be learnt by sending it again, so it is never repeated once it may have been
 * applied. Two partitions cannot share a transaction, so it is refused while a resize keeps the row
 * in both.
 *
 * @param cql what follows {@code IF}
 * @param values those that {@code cql} binds
 */
public record Condition(String cql, List<@Nullable ByteBuffer> values) {
  public static final Condition ABSENT = new Condition("NOT EXISTS", List.of());
  public static final Condition EXISTS = new Condition("EXISTS", List.of());

  /** That a column has a caller's value. */
  public static Condition equal(
      TableSchema schema, Codecs codecs, String name, @Nullable Object value) {
    Column column =
        Assignment.regularColumn(
            schema,
            name,
            "a condition cannot be on %s, which is part of the primary key. Use runIfExists().");
    return new Condition(
        column.cql() + " = ?", Collections.singletonList(codecs.encodeValue(column, value)));
  }

  /** Refuses a table or options under which no condition could hold. */
  public static void checkAllowed(Table table, CallOptions options) {
    if (table.isRandom()) {
      throw table.refuse(
          "with random buckets, a row has no one partition in which to check a condition. Use a table with buckets(column, count).");
    } else if (options.timestamp().isPresent()) {
      throw table.refuse(
          "a write with a condition gets its timestamp from the server. Remove withTimestamp(…).");
    }
  }
}
