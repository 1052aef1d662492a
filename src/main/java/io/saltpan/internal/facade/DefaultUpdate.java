package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import io.saltpan.CallOptions;
import io.saltpan.Update;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Assignment;
import io.saltpan.internal.write.Condition;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Update}. A value is checked and encoded as it is given, unless an {@code ALTER}
 * that this instance has not seen yet may be needed for that. Then it waits until the update has
 * read the schema.
 */
record DefaultUpdate(
    TableHandle<?> handle,
    List<ByteBuffer> primaryKey,
    List<Supplier<Assignment>> assignments,
    boolean needsSchema)
    implements Update {
  @Override
  public Update set(String column, @Nullable Object value) {
    return and(column, Assignment.Verb.SET, value);
  }

  @Override
  public Update add(String column, Collection<?> elements) {
    return and(
        column, Assignment.Verb.ADD, table().name().given("the collection to add", elements));
  }

  @Override
  public Update add(String column, Map<?, ?> entries) {
    return and(column, Assignment.Verb.ADD, table().name().given("the map to add", entries));
  }

  @Override
  public Update remove(String column, Collection<?> elements) {
    return and(
        column, Assignment.Verb.REMOVE, table().name().given("the collection to remove", elements));
  }

  private Update and(String column, Assignment.Verb verb, @Nullable Object value) {
    Supplier<Assignment> later =
        () ->
            encode(
                column, schema -> Assignment.of(schema, handle.open.codecs, column, verb, value));
    Assignment now = encodeNow(column, later);
    Supplier<Assignment> added = now == null ? later : () -> now;
    return new DefaultUpdate(
        handle,
        primaryKey,
        KeyStructure.concat(assignments, List.of(added)),
        needsSchema || now == null);
  }

  /**
   * Encodes by the present schema, or else by the mapping's. After an {@code ALTER TYPE}, a record
   * still gives values of the older type, which the newer one's codec refuses.
   */
  private <V> V encode(String name, Function<TableSchema, V> encoder) {
    try {
      return encoder.apply(table().currentSchema());
    } catch (IllegalArgumentException e) {
      TableSchema mapped = handle.open.mapped().schema();
      if (!hasUserType(mapped, name)) {
        throw e;
      }
      return encoder.apply(mapped);
    }
  }

  /** Returns null if the column, or a field of its user-defined type, may just have been added. */
  private <V> @Nullable V encodeNow(String name, Supplier<V> encoder) {
    TableSchema schema = table().currentSchema();
    if (schema.findColumn(table().name().given("a column name", name)).isEmpty()) {
      return null;
    }
    try {
      return encoder.get();
    } catch (IllegalArgumentException e) {
      if (!hasUserType(schema, name)) {
        throw e;
      }
      return null;
    }
  }

  private static boolean hasUserType(TableSchema schema, String name) {
    return schema.findColumn(name).filter(column -> hasUserType(column.type())).isPresent();
  }

  private static boolean hasUserType(DataType type) {
    return type instanceof UserDefinedType
        || CompositeValues.typesOf(type).stream().anyMatch(DefaultUpdate::hasUserType);
  }

  private Table table() {
    return handle.open.table;
  }

  /** The write, unless its row is past the retention. */
  Optional<Write> write(CallOptions options) {
    return Write.update(
            table(), primaryKey, assignments.stream().map(Supplier::get).toList(), options)
        .map(handle::checkUpdate);
  }

  @Override
  public void run() {
    plainCall().block();
  }

  @Override
  public CompletionStage<Void> runAsync() {
    return plainCall().async();
  }

  private UserCall<Void, Void> plainCall() {
    Writer writer = handle.open.pan.writer;
    return handle.newCall(
        Operation.UPDATE,
        call -> {
          long reserved = needsSchema ? writer.reserve(call) : Write.NO_TIMESTAMP;
          return (needsSchema ? handle.open.checkSchema(call) : Futures.done())
              .thenCompose(
                  unused ->
                      writer.write(write(handle.options).stream().toList(), false, reserved, call));
        });
  }

  @Override
  public boolean runIfExists() {
    return ifExistsCall().block();
  }

  @Override
  public CompletionStage<Boolean> runIfExistsAsync() {
    return ifExistsCall().async();
  }

  @Override
  public boolean runIf(String column, @Nullable Object value) {
    return ifEqualCall(column, value).block();
  }

  @Override
  public CompletionStage<Boolean> runIfAsync(String column, @Nullable Object value) {
    return ifEqualCall(column, value).async();
  }

  private UserCall<Boolean, Boolean> ifExistsCall() {
    return handle.newCall(
        Operation.CONDITION, call -> writeIf(() -> Condition.EXISTS, needsSchema, call));
  }

  private UserCall<Boolean, Boolean> ifEqualCall(String column, @Nullable Object value) {
    return handle.newCall(
        Operation.CONDITION,
        call -> {
          Supplier<Condition> later =
              () ->
                  encode(
                      column, schema -> Condition.equal(schema, handle.open.codecs, column, value));
          Condition now = encodeNow(column, later);
          return now == null ? writeIf(later, true, call) : writeIf(() -> now, needsSchema, call);
        });
  }

  private CompletableFuture<Boolean> writeIf(
      Supplier<Condition> condition, boolean readsSchema, Call call) {
    Condition.checkAllowed(table(), handle.options);
    return (readsSchema ? handle.open.checkSchema(call) : Futures.done())
        .thenCompose(
            unused -> {
              Condition checked = condition.get();
              return write(handle.options)
                  .map(write -> handle.open.pan.writer.writeIf(write.onlyIf(checked), call))
                  .orElseGet(() -> falseIfRowIsGone(call));
            });
  }

  /**
   * The answer for a row that is past the retention, and so cannot be written. One that was put
   * under a longer retention may still be there, and a caller who retries on false would never end.
   */
  private CompletableFuture<Boolean> falseIfRowIsGone(Call call) {
    return handle
        .fetchRow(primaryKey, call)
        .thenApply(
            fetched -> {
              if (!fetched.page().rows().isEmpty()) {
                throw table()
                    .refuse(
                        "the row still exists but is past the retention, so it cannot be changed. Delete it, or lengthen the retention.");
              }
              return false;
            });
  }
}
