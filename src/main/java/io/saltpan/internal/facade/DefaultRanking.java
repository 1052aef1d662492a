package io.saltpan.internal.facade;

import io.saltpan.CallOptions;
import io.saltpan.Counters;
import io.saltpan.Job;
import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.write.Write;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/**
 * Implements {@link Ranking}. Every write to a ranked table also updates the side table, so most
 * methods are those of any {@link TableHandle}.
 */
final class DefaultRanking<T> extends TableHandle<T> implements Ranking<T> {
  private final MappedRanking<T> ranking;
  private final RankingAdds adds;

  DefaultRanking(MappedTable<T> open, CallOptions options, MappedRanking<T> ranking) {
    super(open, options);
    this.ranking = ranking;
    this.adds = new RankingAdds(open, ranking, this.options);
  }

  @Override
  Optional<Write> write(MappedTable.MappingVersion<T> mapped, T row) {
    return super.write(mapped, row).map(ranking.ranked()::requireScore);
  }

  @Override
  Write checkUpdate(Write update) {
    return ranking.ranked().requireScoreIfSet(update);
  }

  @Override
  public void add(long amount, Object... primaryKey) {
    adds.of(null, Slot.NO_POSITION, amount, primaryKey).block();
  }

  @Override
  public CompletionStage<Void> addAsync(long amount, Object... primaryKey) {
    return Futures.start(() -> adds.of(null, Slot.NO_POSITION, amount, primaryKey).async());
  }

  @Override
  public Counters.SourceEvent from(String source, long position) {
    return AddCall.eventOf(open.table.name(), source, position, adds);
  }

  @Override
  public void putAll(Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    timestampedCall(rows, timestamp).block();
  }

  @Override
  public CompletionStage<Void> putAllAsync(
      Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    return timestampedCall(rows, timestamp).async();
  }

  private UserCall<Void, Void> timestampedCall(
      Iterable<? extends T> rows, Function<? super T, Instant> timestamp) {
    UserCall<Void, Void> withTimestamps =
        putAllCall(
            rows,
            (mapped, row) -> write(mapped, row).map(put -> put.at(micros(timestamp.apply(row)))));
    return newCall(
        Operation.PUT_ALL,
        call -> {
          open.table.name().given("the timestamp function", timestamp);
          ranking.ranked().requireNoAdds();
          if (open.table.isResizable()) {
            open.table.catalog().noteEventually(Note.OWN_TIMESTAMPS);
          }
          return withTimestamps.work().apply(call);
        });
  }

  /** A row's own timestamp in microseconds. It has the same limits as one in the call options. */
  private long micros(Instant timestamp) {
    try {
      return TimeValues.micros(
          CallOptions.none().withTimestamp(timestamp).timestamp().orElseThrow());
    } catch (IllegalArgumentException e) {
      throw open.table.refuse(e.getMessage() + ".");
    }
  }

  @Override
  public Standings<T> query(Object... key) {
    return new DefaultStandings<>(this, ranking, open.key(key));
  }

  @Override
  public OptionalLong rankOf(Object... primaryKey) {
    return rankCall(primaryKey).block();
  }

  @Override
  public CompletionStage<OptionalLong> rankOfAsync(Object... primaryKey) {
    return rankCall(primaryKey).async();
  }

  private UserCall<OptionalLong, OptionalLong> rankCall(Object[] primaryKey) {
    return newCall(Operation.RANK, call -> ranking.rankOf(primaryKey, call));
  }

  @Override
  public Page<T> around(int n, Object... primaryKey) {
    return aroundCall(n, primaryKey).block();
  }

  @Override
  public CompletionStage<Page<T>> aroundAsync(int n, Object... primaryKey) {
    return aroundCall(n, primaryKey).async();
  }

  private UserCall<MappedTable.MappedPage<T>, Page<T>> aroundCall(int n, Object[] primaryKey) {
    return newCall(Operation.PAGE, call -> ranking.around(n, primaryKey, call), open::toPage);
  }

  @Override
  public Job rebuild() {
    // Pages that were cached before the rebuild may lack the rows that it adds to the ranking.
    return new DefaultJob(
        runner(),
        job ->
            JobSteps.finishing(
                ranking.ranked().rebuild(jobClient(), job.rowsPerSecond()), open.pan.cache::clear));
  }

  @Override
  public Ranking<T> with(CallOptions overrides) {
    return new DefaultRanking<>(open, overriddenBy(overrides), ranking);
  }
}
