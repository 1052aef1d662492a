package io.saltpan.internal.facade;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.CallOptions;
import io.saltpan.Update;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.KeyStructure;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Update}. A value is checked and encoded as it is given, unless its column is
 * unknown: that may just have been added, so it waits until the update has read the schema.
 */
record DefaultUpdate(
    DefaultBucketedTable<?> handle,
    List<ByteBuffer> primaryKey,
    List<Supplier<Assignment>> assignments,
    boolean namesUnknownColumn)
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
        () -> Assignment.of(table(), handle.open.codecs, column, verb, value);
    Assignment now = isKnown(column) ? later.get() : null;
    Supplier<Assignment> added = now == null ? later : () -> now;
    return new DefaultUpdate(
        handle,
        primaryKey,
        KeyStructure.concat(assignments, List.of(added)),
        namesUnknownColumn || now == null);
  }

  private boolean isKnown(String column) {
    return table()
        .currentSchema()
        .findColumn(table().name().given("a column name", column))
        .isPresent();
  }

  private Table table() {
    return handle.open.table;
  }

  /** The write, unless its row is past the retention. */
  Optional<Write> write(CallOptions options) {
    return Write.update(
        table(), primaryKey, assignments.stream().map(Supplier::get).toList(), options);
  }

  /** Reads the schema before {@link #write}, or returns null if there is no need. */
  @Nullable CompletableFuture<?> followSchema(Call call) {
    return namesUnknownColumn ? checkSchema(call) : null;
  }

  private CompletableFuture<?> checkSchema(Call call) {
    return call.awaitShared(table().catalog().schema().check(), "the schema");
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
          long reserved = namesUnknownColumn ? writer.reserve(call) : Write.NO_TIMESTAMP;
          return (namesUnknownColumn ? checkSchema(call) : Futures.done())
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
        Operation.CONDITION, call -> writeIf(() -> Condition.EXISTS, namesUnknownColumn, call));
  }

  private UserCall<Boolean, Boolean> ifEqualCall(String column, @Nullable Object value) {
    return handle.newCall(
        Operation.CONDITION,
        call ->
            writeIf(
                () -> Condition.equal(table(), handle.open.codecs, column, value),
                namesUnknownColumn || !isKnown(column),
                call));
  }

  /** A row that is past the retention counts as gone, and cannot be written. */
  private CompletableFuture<Boolean> writeIf(
      Supplier<Condition> condition, boolean needsSchema, Call call) {
    Condition.checkAllowed(table(), handle.options);
    return (needsSchema ? checkSchema(call) : Futures.done())
        .thenCompose(
            unused -> {
              Condition checked = condition.get();
              return write(handle.options)
                  .map(write -> handle.open.pan.writer.writeIf(write.onlyIf(checked), call))
                  .orElseGet(() -> completedFuture(false));
            });
  }
}
