package io.saltpan.internal.mapping;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Maps rows with a user's two functions, written against the driver's own types. */
public final class FunctionMapping<T> implements Mapping<T> {
  private final KeyStructure structure;
  private final Function<Row, T> reader;
  private final BiConsumer<T, BoundStatementBuilder> writer;
  private final List<Column> selected;
  private final boolean holdsBlobs;

  /** Never executed: it gives the writer a builder that knows the columns' names and types. */
  private final PreparedStatement insert;

  public FunctionMapping(
      CqlSession session,
      KeyStructure structure,
      Function<Row, T> reader,
      BiConsumer<T, BoundStatementBuilder> writer) {
    this.structure = structure;
    this.reader = reader;
    this.writer = writer;
    TableSchema schema = structure.schema();
    this.selected =
        KeyStructure.concat(
            schema.clustering(), KeyStructure.concat(schema.partitionKey(), schema.regular()));
    this.holdsBlobs = selected.stream().map(Column::type).anyMatch(Codecs::holdsBlob);
    this.insert =
        session.prepare(TableSchema.tagged(structure.insertCql(schema.regular()), schema.id()));
  }

  @Override
  public List<Column> selected() {
    return selected;
  }

  @Override
  public List<Column> written() {
    return structure.schema().regular();
  }

  @Override
  public boolean followsColumns() {
    return true;
  }

  @Override
  public boolean needsWholeRows() {
    return true;
  }

  @Override
  public T read(SelectedRow row) {
    return structure.name().given("the reader's result", reader.apply(copying(row.row())));
  }

  @Override
  public @Nullable ByteBuffer[] write(T object) {
    BoundStatementBuilder bound = insert.boundStatementBuilder();
    writer.accept(object, bound);
    @Nullable ByteBuffer[] values = new ByteBuffer[structure.columns().size()];
    for (int i = 0; i < values.length; i++) {
      values[i] =
          bound.isSet(i)
              ? Codecs.copyIfBlob(structure.columns().get(i), bound.getBytesUnsafe(i))
              : Unset.VALUE;
    }
    return values;
  }

  /**
   * A view of a row that returns copies of its bytes, since several callers may share the row. It
   * is a proxy because forks of the driver add methods to {@code Row}.
   */
  private Row copying(Row row) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          // A decoded blob shares the bytes too, so its getter has to come back through this view.
          if (holdsBlobs && method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
          }
          try {
            Object result = method.invoke(row, arguments);
            return result instanceof ByteBuffer bytes ? Codecs.copy(bytes) : result;
          } catch (InvocationTargetException e) {
            throw e.getTargetException();
          }
        };
    return (Row)
        Proxy.newProxyInstance(Row.class.getClassLoader(), new Class<?>[] {Row.class}, handler);
  }
}
