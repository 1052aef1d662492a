package io.saltpan.internal.table;

import io.saltpan.CallOptions;
import io.saltpan.HotKey;
import io.saltpan.Inspection;
import io.saltpan.Job;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.internal.ranking.Ranked;
import io.saltpan.internal.ranking.Reader;
import io.saltpan.internal.ranking.SideSchema;
import io.saltpan.internal.ranking.Updates;
import io.saltpan.internal.request.Calls;
import io.saltpan.internal.request.Operation;
import io.saltpan.internal.request.Route;
import io.saltpan.internal.request.Task;
import io.saltpan.internal.resize.Steps;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.Mutation;
import io.saltpan.internal.write.PutAll;
import io.saltpan.internal.write.Timestamps;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;

/** An open ranking with a set of options. What needs no index is left to the table's handle. */
record RankingHandle<T>(TableHandle<T> table, Ranked ranked, Updates updates, Reader reader)
    implements Ranking<T> {

  /** Blocks. */
  static <T> Ranking<T> open(OpenTable<T> open, Ranked.Order order, CallOptions options) {
    Pan pan = open.pan;
    Ranked ranked = new Ranked(pan.session, pan.layouts, open.table, open.codecs, order);
    Route sweeps = pan.door.route(SideSchema.nameFor(open.table.name()).toString());
    return new RankingHandle<>(
        new TableHandle<>(open, options, ranked.companion()),
        ranked,
        ranked.updates(pan.writer),
        ranked.reader(open.mapping.selected(), pan.calls, sweeps));
  }

  private Calls calls() {
    return table.open.pan.calls;
  }

  private TableName name() {
    return table.open.table.name();
  }

  @Override
  public void put(T row) {
    calls().block(putting(row));
  }

  @Override
  public CompletionStage<Void> putAsync(T row) {
    return calls().async(putting(row));
  }

  private Task<Void, Void> putting(T row) {
    return table.task(Operation.PUT, call -> updates.write(change(row).stream().toList(), call));
  }

  private Optional<Mutation> change(T row) {
    return checked(row).map(Mutation.class::cast);
  }

  private Optional<Mutation> change(T row, Function<? super T, Instant> timestamp) {
    return checked(row)
        .map(put -> new Mutation.Copy(put, micros(timestamp.apply(row)), /* adds= */ false));
  }

  private Optional<Mutation.Put> checked(T row) {
    return table
        .open
        .put(table.open.encode(row), table.options)
        .map(put -> updates.checked((Mutation.Put) put));
  }

  /** Holds a row's timestamp to the limits of a call's. */
  private long micros(Instant timestamp) {
    try {
      return Timestamps.micros(
          CallOptions.none().withTimestamp(timestamp).timestamp().orElseThrow());
    } catch (IllegalArgumentException e) {
      throw name().refuse(e.getMessage() + ".");
    }
  }

  @Override
  public void putAll(Iterable<? extends T> rows) {
    calls().block(puttingAll(rows, () -> this::change));
  }

  @Override
  public void putAll(Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    calls().block(puttingAll(rows, () -> stamping(timestamp)));
  }

  @Override
  public CompletionStage<Void> putAllAsync(Iterable<? extends T> rows) {
    return calls().async(puttingAll(rows, () -> this::change));
  }

  @Override
  public CompletionStage<Void> putAllAsync(
      Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    return calls().async(puttingAll(rows, () -> stamping(timestamp)));
  }

  private Function<T, Optional<Mutation>> stamping(Function<? super T, Instant> timestamp) {
    name().given("the timestamp function", timestamp);
    return row -> change(row, timestamp);
  }

  /** The conversion is made within the task, which reports a refusal as it does any failure. */
  private Task<Void, Void> puttingAll(
      Iterable<? extends T> rows, Supplier<Function<T, Optional<Mutation>>> conversion) {
    return table.task(
        Operation.PUT_ALL,
        call ->
            new PutAll<T>(
                    updates.inTurn(call), name().given("the input", rows), conversion.get(), call)
                .run());
  }

  @Override
  public Optional<T> get(Object... primaryKey) {
    return table.get(primaryKey);
  }

  @Override
  public CompletionStage<Optional<T>> getAsync(Object... primaryKey) {
    return table.getAsync(primaryKey);
  }

  @Override
  public void delete(Object... primaryKey) {
    calls().block(deleting(primaryKey));
  }

  @Override
  public CompletionStage<Void> deleteAsync(Object... primaryKey) {
    return calls().async(deleting(primaryKey));
  }

  private Task<Void, Void> deleting(Object[] primaryKey) {
    return table.task(
        Operation.DELETE, call -> updates.write(List.of(table.open.delete(primaryKey)), call));
  }

  @Override
  public Standings<T> query(Object... key) {
    return new StandingsHandle<>(table, reader, table.open.key(key), null);
  }

  @Override
  public Job rebuild() {
    // Cached pages may lack the rows that it ranks.
    return new JobHandle(
        table.runner(),
        job ->
            Steps.finishing(
                ranked.rebuild(table.cluster(), job.rowsPerSecond()), table.open.pan.pages::clear));
  }

  @Override
  public Inspection inspect(Object... key) {
    return table.inspect(key);
  }

  @Override
  public List<HotKey> hotKeys() {
    return table.hotKeys();
  }

  @Override
  public Resize resize(int buckets) {
    return table.resize(buckets);
  }

  @Override
  public Resize resizeAsConfigured() {
    return table.resizeAsConfigured();
  }

  @Override
  public Optional<Resize> pendingResize() {
    return table.pendingResize();
  }

  @Override
  public Ranking<T> with(CallOptions overrides) {
    return new RankingHandle<>(table.with(overrides), ranked, updates, reader);
  }
}
