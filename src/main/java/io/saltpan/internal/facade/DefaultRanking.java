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

/**
 * Implements {@link Ranking}. Every write to a ranked table also updates the side table, so most
 * methods are those of the table's own handle.
 */
record DefaultRanking<T>(DefaultBucketedTable<T> table, MappedRanking<T> ranking)
    implements Ranking<T> {

  private TableName name() {
    return table.open.table.name();
  }

  @Override
  public void put(T row) {
    putCall(row).block();
  }

  @Override
  public CompletionStage<Void> putAsync(T row) {
    return putCall(row).async();
  }

  private UserCall<Void, Void> putCall(T row) {
    return table.newCall(Operation.PUT, call -> table.open.put(mapped -> write(mapped, row), call));
  }

  private Optional<Write> write(MappedTable.MappingVersion<T> mapped, T row) {
    return table.write(mapped, row).map(ranking.ranked()::requireScore);
  }

  /** A row's own timestamp in microseconds. It has the same limits as one in the call options. */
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
    table.putAllCall(rows, this::write).block();
  }

  @Override
  public void putAll(Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    putAllCall(rows, timestamp).block();
  }

  @Override
  public CompletionStage<Void> putAllAsync(Iterable<? extends T> rows) {
    return table.putAllCall(rows, this::write).async();
  }

  @Override
  public CompletionStage<Void> putAllAsync(
      Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    return putAllCall(rows, timestamp).async();
  }

  private UserCall<Void, Void> putAllCall(
      Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    UserCall<Void, Void> withTimestamps =
        table.putAllCall(
            rows,
            (mapped, row) -> write(mapped, row).map(put -> put.at(micros(timestamp.apply(row)))));
    return table.newCall(
        Operation.PUT_ALL,
        call -> {
          name().given("the timestamp function", timestamp);
          return withTimestamps.work().apply(call);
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
    // Pages that were cached before the rebuild may lack the rows that it adds to the ranking.
    return new DefaultJob(
        table.runner(),
        job ->
            JobSteps.finishing(
                ranking.ranked().rebuild(table.jobClient(), job.rowsPerSecond()),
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
