package io.saltpan.internal.facade;

import io.saltpan.internal.resize.ResizePreconditions;
import io.saltpan.Job;
import io.saltpan.Resize;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.ranking.RankingRegistry;
import io.saltpan.internal.resize.ResizeWork;
import io.saltpan.internal.resize.Resizer;
import io.saltpan.internal.table.SaltDefinition;
import io.saltpan.internal.table.Table;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A resize as its caller describes it.
 *
 * @param count the number of buckets, for as long as the keys have yet to be chosen
 * @param counts what is wanted from the first period on
 * @param pending the layout in which this resize was found under way, if it has no counts
 * @param from the first period, if it is not the current one
 */
record DefaultResize(
    DefaultBucketedTable<?> handle,
    OptionalInt count,
    @Nullable BucketCounts counts,
    @Nullable Layout pending,
    OptionalLong from,
    boolean alone,
    JobRunner runner)
    implements Resize {

  static Resize to(DefaultBucketedTable<?> handle, int count) {
    SaltDefinition.range(handle.open.table.name(), 0, count);
    return new DefaultResize(
        handle, OptionalInt.of(count), null, null, OptionalLong.empty(), false, handle.runner());
  }

  static Resize asConfigured(DefaultBucketedTable<?> handle) {
    BucketCounts configured = handle.open.described.counts();
    return new DefaultResize(
        handle,
        OptionalInt.empty(),
        configured,
        null,
        OptionalLong.empty(),
        false,
        handle.runner());
  }

  static Optional<Resize> pending(DefaultBucketedTable<?> handle) {
    Table table = handle.open.table;
    return UserCall.administer(handle.open.engine, 
        table.name(),
        () -> {
          table.catalog().refresh();
          return Optional.of(table.layout())
              .filter(layout -> layout.resize() != null)
              .map(
                  layout ->
                      new DefaultResize(
                          handle,
                          OptionalInt.empty(),
                          null,
                          layout,
                          OptionalLong.empty(),
                          true,
                          handle.runner()));
        });
  }

  private Table table() {
    return handle.open.table;
  }

  @Override
  public Resize forKey(Object... key) {
    Key chosen = handle.open.key(key);
    return chosen.values().isEmpty()
        ? allKeys()
        : wanting(
            new BucketCounts(
                Map.of(chosen, chosenCount()), OptionalInt.empty(), RangesByPeriod.ALWAYS));
  }

  @Override
  public Resize allKeys() {
    return wanting(
        new BucketCounts(Map.of(), OptionalInt.of(chosenCount()), RangesByPeriod.ALWAYS));
  }

  private int chosenCount() {
    return count.orElseThrow(
        () -> table().name().refuse("this resize has its keys already. Choose them only once."));
  }

  private Resize wanting(BucketCounts wanted) {
    return new DefaultResize(handle, OptionalInt.empty(), wanted, pending, from, alone, runner);
  }

  @Override
  public Resize from(Instant time) {
    if (table().structure().period().isEmpty()) {
      throw table().name().refuse("it has no periods, so a resize moves all rows. Remove from(…).");
    }
    return starting(
        table().timeline().periodAt(TimeValues.millis(table().name().given("the time", time))));
  }

  @Override
  public Resize allPeriods() {
    return starting(RangesByPeriod.ALWAYS);
  }

  private Resize starting(long period) {
    if (pending != null) {
      throw table().name().refuse("a resize under way keeps its periods. Run it, or cancel it.");
    }
    return new DefaultResize(
        handle, count, counts, pending, OptionalLong.of(period), alone, runner);
  }

  @Override
  public Resize noOtherClients() {
    return new DefaultResize(handle, count, counts, pending, from, true, runner);
  }

  @Override
  public Resize rowsPerSecond(int rows) {
    return new DefaultResize(handle, count, counts, pending, from, alone, runner.atRate(rows));
  }

  @Override
  public Resize onProgress(Consumer<Job.Progress> listener) {
    return new DefaultResize(
        handle, count, counts, pending, from, alone, runner.reportingTo(listener));
  }

  @Override
  public Resize assumeNoTtls() {
    return new DefaultResize(handle, count, counts, pending, from, alone, runner.assumingNoTtls());
  }

  @Override
  public void run() {
    resize(false);
  }

  @Override
  public void cancel() {
    resize(true);
  }

  private void resize(boolean cancel) {
    Table table = table();
    ResizePreconditions.requireResizable(table, handle.open.settings.fixedLayout());
    if (count.isPresent()) {
      throw table.name().refuse("the resize has no keys. Add forKey(…) or allKeys().");
    }
    if (counts == null && pending == null) {
      throw table
          .name()
          .refuse("it was opened without a count. Declare buckets(…), or call resize(n).");
    }
    if (!cancel && !alone) {
ResizePreconditions.refuseAdopted(table);
}
BucketCounts wanted =
        counts == null ? null : new BucketCounts(counts.keys(), counts.others(), firstPeriod());
    RankingRegistry rankings = handle.open.rankings;
    ResizeWork rows =
        new ResizeWork(handle.cluster(), table, layout -> rankings.moving(table, layout), runner);
    TableCatalog catalog = table.catalog();
    new DefaultJob(runner, job -> new Resizer(
                table.name(),
                catalog.store(),
                Clocks.SYSTEM,
                rows,
                new Resizer.Goal(wanted, pending, cancel))).run();
    // So that this instance sees the end at once. If the renewal fails, the next one will do.
    Futures.await(catalog.renewAnew().handle((lease, error) -> true));
  }

  private long firstPeriod() {
    return table().structure().period().isEmpty()
        ? RangesByPeriod.ALWAYS
        : from.orElseGet(table().timeline()::currentPeriod);
  }

  }
