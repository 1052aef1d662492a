package io.saltpan.internal.facade;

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
 * Implements {@link Resize}: collects the keys, periods and count, and runs a {@link Resizer}.
 *
 * @param count the number of buckets, until forKey or allKeys turns it into {@code counts}
 * @param counts the bucket counts that the keys are to have
 * @param pending for {@code pendingResize()}, the layout that holds the unfinished resize
 * @param from the first period, if it is not the current one
 * @param onlyClient whether no other client computes the table's buckets
 */
record DefaultResize(
    TableHandle<?> handle,
    OptionalInt count,
    @Nullable BucketCounts counts,
    @Nullable Layout pending,
    OptionalLong from,
    boolean onlyClient,
    JobRunner runner)
    implements Resize {

  private DefaultResize(
      TableHandle<?> handle,
      OptionalInt count,
      @Nullable BucketCounts counts,
      @Nullable Layout pending) {
    this(handle, count, counts, pending, OptionalLong.empty(), pending != null, handle.runner());
  }

  static Resize to(TableHandle<?> handle, int count) {
    SaltDefinition.range(handle.open.table.name(), 0, count);
    return new DefaultResize(handle, OptionalInt.of(count), null, null);
  }

  static Resize asConfigured(TableHandle<?> handle) {
    return new DefaultResize(handle, OptionalInt.empty(), handle.open.described.counts(), null);
  }

  static Optional<Resize> pending(TableHandle<?> handle) {
    Table table = handle.open.table;
    handle.administer(table.catalog()::refresh);
    return Optional.of(table.layout())
        .filter(layout -> layout.resize() != null)
        .map(layout -> new DefaultResize(handle, OptionalInt.empty(), null, layout));
  }

  private Table table() {
    return handle.open.table;
  }

  @Override
  public Resize forKey(Object... key) {
    Key chosen = handle.open.key(key);
    return chosen.values().isEmpty()
        ? allKeys()
        : withCounts(
            new BucketCounts(
                Map.of(chosen, chosenCount()), OptionalInt.empty(), RangesByPeriod.ALWAYS));
  }

  @Override
  public Resize allKeys() {
    return withCounts(
        new BucketCounts(Map.of(), OptionalInt.of(chosenCount()), RangesByPeriod.ALWAYS));
  }

  private int chosenCount() {
    return count.orElseThrow(
        () -> table().refuse("this resize has its keys already. Choose them only once."));
  }

  private Resize withCounts(BucketCounts wanted) {
    return new DefaultResize(
        handle, OptionalInt.empty(), wanted, pending, from, onlyClient, runner);
  }

  @Override
  public Resize from(Instant time) {
    if (table().structure().period().isEmpty()) {
      throw table().refuse("it has no periods, so a resize moves all rows. Remove from(…).");
    }
    return withFirstPeriod(
        table().timeline().periodAt(TimeValues.millis(table().name().given("the time", time))));
  }

  @Override
  public Resize allPeriods() {
    return withFirstPeriod(RangesByPeriod.ALWAYS);
  }

  private Resize withFirstPeriod(long period) {
    if (pending != null) {
      throw table().refuse("a resize under way keeps its periods. Run it, or cancel it.");
    }
    return new DefaultResize(
        handle, count, counts, pending, OptionalLong.of(period), onlyClient, runner);
  }

  @Override
  public Resize noOtherClients() {
    return new DefaultResize(handle, count, counts, pending, from, true, runner);
  }

  @Override
  public Resize rowsPerSecond(int rows) {
    return new DefaultResize(handle, count, counts, pending, from, onlyClient, runner.atRate(rows));
  }

  @Override
  public Resize onProgress(Consumer<Job.Progress> listener) {
    return new DefaultResize(
        handle, count, counts, pending, from, onlyClient, runner.reportingTo(listener));
  }

  @Override
  public Resize assumeNoTtls() {
    return new DefaultResize(
        handle, count, counts, pending, from, onlyClient, runner.assumingNoTtls());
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

    refuseImpossible(table, cancel);
    BucketCounts wanted =
        counts == null ? null : new BucketCounts(counts.keys(), counts.others(), firstPeriod());
    RankingRegistry rankings = handle.open.pan.rankings;
    ResizeWork rows =
        new ResizeWork(handle.jobClient(), table, layout -> rankings.copyOf(table, layout), runner);
    TableCatalog catalog = table.catalog();
    Resizer.Goal goal = new Resizer.Goal(wanted, pending, cancel);
    new DefaultJob(
            runner, job -> new Resizer(table.name(), catalog.store(), Clocks.SYSTEM, rows, goal))
        .run();
    // Renew the lease, so that this instance uses the new layout at once. A failure is harmless,
    // since the lease is renewed regularly.
    Futures.await(catalog.renewAnew().handle((lease, error) -> true));
  }

  private void refuseImpossible(Table table, boolean cancel) {
    if (table.structure().bucket().isEmpty()) {
      throw table.refuse("it has no bucket column. Create a table with one, and copyFrom this.");
    } else if (table.isRandom()) {
      throw table.refuse(
          "with random buckets, rows have no home to move to. Write them to a new table.");
    } else if (handle.open.settings.fixedLayout()) {
      throw table.refuse("its layout is fixed for this handle. Open it without fixedLayout().");
    } else if (count.isPresent()) {
      throw table.refuse("the resize has no keys. Add forKey(…) or allKeys().");
    } else if (counts == null && pending == null) {
      throw table.refuse("it was opened without a count. Declare buckets(…), or call resize(n).");
    } else if (!cancel && !onlyClient && table.layout().settings().adopted()) {
      throw table.refuse(
          "it had rows before Saltpan first opened it, and a client that computes its own buckets would lose sight of them. Once none is left, add noOtherClients().");
    }
  }

  private long firstPeriod() {
    return table().structure().period().isEmpty()
        ? RangesByPeriod.ALWAYS
        : from.orElseGet(table().timeline()::currentPeriod);
  }
}
