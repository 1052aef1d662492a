package io.saltpan.demo;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * The same rows in a table with one partition per key, written and read by the driver alone. What
 * it returns is what Saltpan must return.
 */
final class UnsaltedTable<T extends Record> {
  private static final int IN_FLIGHT = 200;

  private final CqlSession session;
  private final String table;
  private final Class<T> type;
  private final RecordComponent[] fields;
  private final PreparedStatement insert;

  /** Creates the twin of {@code original}, with a column for each of the record's components. */
  UnsaltedTable(CqlSession session, String original, Class<T> type, String definition) {
    this.session = session;
    this.table = original + "_twin";
    this.type = type;
    this.fields = type.getRecordComponents();
    Stage.createOnEveryNode(session, "CREATE TABLE " + table + " " + definition);
    String columns =
        Arrays.stream(fields).map(UnsaltedTable::column).collect(Collectors.joining(", "));
    String markers = String.join(", ", Collections.nCopies(fields.length, "?"));
    insert = session.prepare("INSERT INTO %s (%s) VALUES (%s)".formatted(table, columns, markers));
  }

  void putAll(List<T> rows) {
    for (int from = 0; from < rows.size(); from += IN_FLIGHT) {
      CompletableFuture.allOf(
              rows.subList(from, Math.min(from + IN_FLIGHT, rows.size())).stream()
                  .map(row -> session.executeAsync(insert.bind(values(row))).toCompletableFuture())
                  .toArray(CompletableFuture<?>[]::new))
          .join();
    }
  }

  void put(T row) {
    session.execute(insert.bind(values(row)));
  }

  void delete(String where, Object... values) {
    session.execute("DELETE FROM " + table + " WHERE " + where, values);
  }

  List<T> select(String where, Object... values) {
    return session
        .execute("SELECT * FROM " + table + " WHERE " + where, values)
        .map(this::read)
        .all();
  }

  private Object[] values(T row) {
    List<Object> values = new ArrayList<>();
    try {
      for (RecordComponent field : fields) {
        values.add(field.getAccessor().invoke(row));
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
    return values.toArray();
  }

  private T read(Row row) {
    Class<?>[] types = Arrays.stream(fields).map(RecordComponent::getType).toArray(Class<?>[]::new);
    Object[] values = Arrays.stream(fields).map(field -> row.getObject(column(field))).toArray();
    try {
      return type.getDeclaredConstructor(types).newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String column(RecordComponent field) {
    return field.getName().replaceAll("([A-Z])", "_$1").toLowerCase(Locale.ROOT);
  }
}
