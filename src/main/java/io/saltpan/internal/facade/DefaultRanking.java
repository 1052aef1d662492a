package io.saltpan.internal.facade;

import io.saltpan.CallOptions;
import io.saltpan.HotKey;
import io.saltpan.Inspection;
import io.saltpan.Job;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.Write;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/** An open ranking with a set of options. Any handle ranks its writes, so those are the table's. */
record DefaultRanking<T>(DefaultBucketedTable<T> table, MappedRanking<T> ranking)
    implements Ranking<T> {

  private TableName name() {
    return table.open.table.name();
  }

  @Override
  public void put(T row) {
    putting(row).block();
  }

  @Override
  public CompletionStage<Void> putAsync(T row) {
    return putting(row).async();
  }

  private UserCall<Void, Void> putting(T row) {
    return table.task(Operation.PUT, call -> table.open.put(mapped -> write(mapped, row), call));
  }

  private Optional<Write> write(MappedTable.Mapped<T> mapped, T row) {
    return table.write(mapped, row).map(ranking.ranked()::requireScore);
  }

  /** Holds a row's timestamp to the limits of a call's. */
  private long micros(Instant timestamp) {
    try {
      return TimeValues.micros(
          CallOptions.none().withTimestamp(timestamp).timestamp().orElseThrow());
    } catch (IllegalArgumentException e) {
      throw name().refuse(e.getMessage() + ".");
    }
  }

  @Override
  public void putAll(Iterable<? extends T> rows) {
    table.puttingAll(rows, this::write).block();
  }

  @Override
  public void putAll(Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    puttingAll(rows, timestamp).block();
  }

  @Override
  public CompletionStage<Void> putAllAsync(Iterable<? extends T> rows) {
    return table.puttingAll(rows, this::write).async();
  }

  @Override
  public CompletionStage<Void> putAllAsync(
      Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    return puttingAll(rows, timestamp).async();
  }

  private UserCall<Void, Void> puttingAll(
      Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    UserCall<Void, Void> stamped =
        table.puttingAll(
            rows,
            (mapped, row) -> write(mapped, row).map(put -> put.at(micros(timestamp.apply(row)))));
    return table.task(
        Operation.PUT_ALL,
        call -> {
          name().given("the timestamp function", timestamp);
          return stamped.work().apply(call);
        });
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
    table.delete(primaryKey);
  }

  @Override
  public CompletionStage<Void> deleteAsync(Object... primaryKey) {
    return table.deleteAsync(primaryKey);
  }

  @Override
  public Standings<T> query(Object... key) {
    return new DefaultStandings<>(table, ranking, table.open.key(key), null);
  }

  @Override
  public Job rebuild() {
    // Cached pages may lack the rows that it ranks.
    return new DefaultJob(
        table.runner(),
        job ->
            JobSteps.finishing(
                ranking.ranked().rebuild(table.cluster(), job.rowsPerSecond()),
                table.open.cache::clear));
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
  public void upgrade() {
    table.upgrade();
  }

  @Override
  public Ranking<T> with(CallOptions overrides) {
    return new DefaultRanking<>(table.with(overrides), ranking);
  }
}
