package io.saltpan.internal.layout;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Facts kept beside a layout, which stay true whoever wrote them and so need no compare-and-set:
 * how far a job got, and what instances have declared about their rows.
 */
public final class Notes {

  /** Some row was written with a TTL that none of its cells shows. */
  public static final String HIDDEN_TTL = "hidden-ttl";

  /** Followed by milliseconds: some instance may write rows dated that far ahead. */
  public static final String MAX_AHEAD = "max-ahead:";

  /** Followed by milliseconds: some instance has had that retention, or none if it is zero. */
  public static final String RETENTION = "retention:";

  private static final GenericType<Map<String, List<ByteBuffer>>> TYPE =
      GenericType.mapOf(GenericType.STRING, GenericType.listOf(GenericType.BYTE_BUFFER));

  private final CqlSession session;
  private final TableName layouts;
  private final TableName table;

  Notes(CqlSession session, TableName layouts, TableName table) {
    this.session = session;
    this.layouts = layouts;
    this.table = table;
  }

  /** The numbers that follow a prefix in these names. */
  public static LongStream numbers(Set<String> names, String prefix) {
    return names.stream()
        .filter(name -> name.startsWith(prefix))
        .mapToLong(name -> Long.parseLong(name.substring(prefix.length())));
  }

  /** Reads all of them. Blocks. */
  public Map<String, List<ByteBuffer>> read(ConsistencyLevel level) {
    return parse(session.execute(select(level)).one());
  }

  /** Like {@link #read}, without blocking. It may complete on a driver thread. */
  public CompletableFuture<Map<String, List<ByteBuffer>>> readAsync(ConsistencyLevel level) {
    return session
        .executeAsync(select(level))
        .thenApply(all -> parse(all.one()))
        .toCompletableFuture();
  }

  private SimpleStatement select(ConsistencyLevel level) {
    return statement("SELECT notes FROM %s WHERE table_name = ?", table.table())
        .setConsistencyLevel(level);
  }

  private static Map<String, List<ByteBuffer>> parse(@Nullable Row row) {
    return row == null ? Map.of() : requireNonNull(row.get(0, TYPE));
  }

  public CompletableFuture<Void> put(String name, List<ByteBuffer> value) {
    return send(
        statement("UPDATE %s SET notes[?] = ? WHERE table_name = ?", name, value, table.table()));
  }

  public CompletableFuture<Void> remove(String name) {
    return send(statement("DELETE notes[?] FROM %s WHERE table_name = ?", name, table.table()));
  }

  private CompletableFuture<Void> send(SimpleStatement statement) {
    return session.executeAsync(statement).thenAccept(unused -> {}).toCompletableFuture();
  }

  private SimpleStatement statement(String cql, Object... values) {
    return SimpleStatement.newInstance(cql.replace("%s", layouts.cql()), values)
        .setConsistencyLevel(LOCAL_QUORUM)
        .setIdempotent(true);
  }
}
