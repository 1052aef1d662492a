package io.saltpan.testing;

import static io.saltpan.testing.Db.SESSION;
import static java.util.stream.Collectors.joining;

import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * A bucketed table and its unsalted twin, which only the driver touches and so is the oracle. Each
 * component of the record is the column of that name in snake case.
 *
 * @param salted the name of the table for Saltpan
 * @param plain the name of the twin
 */
public record Twin<T extends Record>(Class<T> type, String salted, String plain) {
  private static final int WRITES_AT_ONCE = 200;

  /**
   * Creates both tables.
   *
   * @param columns those that both have, as in {@code "board text, score int, player text"}
   * @param key as in {@code "board"}
   * @param hidden the period and bucket columns, as in {@code "day text, bucket int"}, or empty
   * @param clustering as in {@code "score DESC, player ASC"}, or empty
   */
  public static <T extends Record> Twin<T> create(
      Class<T> type, String columns, String key, String hidden, String clustering) {
    return new Twin<>(
        type,
        table(list(columns, hidden), list(key, names(hidden)), clustering),
        table(columns, key, clustering));
  }

  /** Creates one table. */
  public static String table(String columns, String partitionKey, String clustering) {
    return Db.table(
        "(%s, PRIMARY KEY (%s))"
                .formatted(columns, list("(" + partitionKey + ")", names(clustering)))
            + (clustering.isEmpty() ? "" : " WITH CLUSTERING ORDER BY (" + clustering + ")"));
  }

  /** A key that no other test has used. */
  public static String freshKey() {
    return UUID.randomUUID().toString();
  }

  public TableBuilder<T> in(Saltpan pan) {
    return pan.table(salted, type);
  }

  /** Writes rows to the twin. The last of two with one primary key wins. */
  public void insert(List<T> rows) {
    String marks = String.join(", ", Collections.nCopies(type.getRecordComponents().length, "?"));
    PreparedStatement insert =
        SESSION.prepare("INSERT INTO %s (%s) VALUES (%s)".formatted(plain, columns(), marks));
    executeInOrder(rows.stream().map(row -> insert.bind(valuesOf(row))).toList());
  }

  /** The twin's rows for what follows {@code WHERE}. */
  public List<T> select(String where, Object... values) {
    String cql = "SELECT %s FROM %s WHERE %s".formatted(columns(), plain, where);
    return SESSION.execute(SESSION.prepare(cql).bind(values)).map(this::map).all();
  }

  public void delete(String where, Object... values) {
    SESSION.execute(SESSION.prepare("DELETE FROM " + plain + " WHERE " + where).bind(values));
  }

  /** Sends writes concurrently, with timestamps in their order. */
  public static void executeInOrder(List<BoundStatement> writes) {
    List<CompletableFuture<?>> pending = new ArrayList<>();
    for (BoundStatement write : writes) {
      long timestamp = SESSION.getContext().getTimestampGenerator().next();
      pending.add(SESSION.executeAsync(write.setQueryTimestamp(timestamp)).toCompletableFuture());
      if (pending.size() == WRITES_AT_ONCE) {
        pending.forEach(CompletableFuture::join);
        pending.clear();
      }
    }
    pending.forEach(CompletableFuture::join);
  }

  private String columns() {
    return Arrays.stream(type.getRecordComponents())
        .map(component -> component.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT))
        .collect(joining(", "));
  }

  private Object[] valuesOf(T row) {
    RecordComponent[] components = type.getRecordComponents();
    Object[] values = new Object[components.length];
    try {
      for (int i = 0; i < values.length; i++) {
        var accessor = components[i].getAccessor();
        accessor.setAccessible(true);
        values[i] = accessor.invoke(row);
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
    return values;
  }

  private T map(Row row) {
    RecordComponent[] components = type.getRecordComponents();
    Object[] values = new Object[components.length];
    Arrays.setAll(values, i -> row.get(i, GenericType.of(components[i].getGenericType()).wrap()));
    try {
      var constructor =
          type.getDeclaredConstructor(
              Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
      constructor.setAccessible(true);
      return constructor.newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The first word of each item in a list. */
  private static String names(String items) {
    return items.replaceAll(" \\w+(,|$)", "$1");
  }

  private static String list(String... parts) {
    return Stream.of(parts).filter(part -> !part.isEmpty()).collect(joining(", "));
  }
}
