package io.saltpan.internal.table;

import io.saltpan.Job;
import io.saltpan.Resize;
import io.saltpan.internal.layout.Clocks;
import io.saltpan.internal.layout.Counts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.SaltDefinition;
import io.saltpan.internal.layout.Schedule;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.layout.TableCatalog;
import io.saltpan.internal.layout.Times;
import io.saltpan.internal.ranking.Rankings;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.resize.Mover;
import io.saltpan.internal.resize.Runner;
import io.saltpan.internal.resize.TableRows;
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
record ResizeHandle(
    TableHandle<?> handle,
    OptionalInt count,
    @Nullable Counts counts,
    @Nullable Layout pending,
    OptionalLong from,
    boolean alone,
    Runner runner)
    implements Resize {

  static Resize to(TableHandle<?> handle, int count) {
    SaltDefinition.range(handle.open.table.name(), 0, count);
    return new ResizeHandle(
        handle, OptionalInt.of(count), null, null, OptionalLong.empty(), false, handle.runner());
  }

  static Resize asConfigured(TableHandle<?> handle) {
    Counts configured = handle.open.described.counts();
    return new ResizeHandle(
        handle,
        OptionalInt.empty(),
        configured,
        null,
        OptionalLong.empty(),
        false,
        handle.runner());
  }

  static Optional<Resize> pending(TableHandle<?> handle) {
    Table table = handle.open.table;
    return handle.open.pan.administer(
        table.name(),
        () -> {
          table.catalog().refresh();
          return Optional.of(table.layout())
              .filter(layout -> layout.move() != null)
              .map(
                  layout ->
                      new ResizeHandle(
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
        : wanting(new Counts(Map.of(chosen, chosenCount()), OptionalInt.empty(), Schedule.ALWAYS));
  }

  @Override
  public Resize allKeys() {
    return wanting(new Counts(Map.of(), OptionalInt.of(chosenCount()), Schedule.ALWAYS));
  }

  private int chosenCount() {
    return count.orElseThrow(
        () -> table().name().refuse("this resize has its keys already. Choose them only once."));
  }

  private Resize wanting(Counts wanted) {
    return new ResizeHandle(handle, OptionalInt.empty(), wanted, pending, from, alone, runner);
  }

  @Override
  public Resize from(Instant time) {
    if (table().shape().period().isEmpty()) {
      throw table().name().refuse("it has no periods, so a resize moves all rows. Remove from(…).");
    }
    return starting(
        table().timeline().periodAt(Times.millis(table().name().given("the time", time))));
  }

  @Override
  public Resize allPeriods() {
    return starting(Schedule.ALWAYS);
  }

  private Resize starting(long period) {
    if (pending != null) {
      throw table().name().refuse("a resize under way keeps its periods. Run it, or cancel it.");
    }
    return new ResizeHandle(handle, count, counts, pending, OptionalLong.of(period), alone, runner);
  }

  @Override
  public Resize noOtherClients() {
    return new ResizeHandle(handle, count, counts, pending, from, true, runner);
  }

  @Override
  public Resize rowsPerSecond(int rows) {
    return new ResizeHandle(handle, count, counts, pending, from, alone, runner.atRate(rows));
  }

  @Override
  public Resize onProgress(Consumer<Job.Progress> listener) {
    return new ResizeHandle(
        handle, count, counts, pending, from, alone, runner.reportingTo(listener));
  }

  @Override
  public Resize assumeNoTtls() {
    return new ResizeHandle(handle, count, counts, pending, from, alone, runner.assumingNoTtls());
  }

  @Override
  public void run() {
    move(false);
  }

  @Override
  public void cancel() {
    move(true);
  }

  private void move(boolean cancel) {
    Table table = table();
    refuseUnresizable();
    if (count.isPresent()) {
      throw table.name().refuse("the resize has no keys. Add forKey(…) or allKeys().");
    }
    if (counts == null && pending == null) {
      throw table
          .name()
          .refuse("it was opened without a count. Declare buckets(…), or call resize(n).");
    }
    if (!cancel && !alone && table.layout().terms().adopted()) {
      throw table
          .name()
          .refuse(
              "it had rows before Saltpan first opened it, and a client that computes its own buckets would lose sight of them. Once none is left, add noOtherClients().");
    }
    Counts wanted =
        counts == null ? null : new Counts(counts.keys(), counts.others(), firstPeriod());
    Rankings rankings = handle.open.pan.rankings;
    TableRows rows =
        new TableRows(handle.cluster(), table, layout -> rankings.moving(table, layout), runner);
    TableCatalog catalog = table.catalog();
    runner.run(
        () ->
            new Mover(
                table.name(),
                catalog.store(),
                Clocks.SYSTEM,
                rows,
                new Mover.Goal(wanted, pending, cancel)));
    // So that this instance sees the end at once. If the renewal fails, the next one will do.
    Futures.await(catalog.renewAnew().handle((lease, error) -> true));
  }

  private long firstPeriod() {
    return table().shape().period().isEmpty()
        ? Schedule.ALWAYS
        : from.orElseGet(table().timeline()::currentPeriod);
  }

  private void refuseUnresizable() {
    Table table = table();
    if (table.shape().bucket().isEmpty()) {
      throw table
          .name()
          .refuse("it has no bucket column. Create a table with one, and copyFrom this.");
    }
    if (table.isRandom()) {
      throw table
          .name()
          .refuse("with random buckets, rows have no home to move to. Write them to a new table.");
    }
    if (handle.open.settings.fixedLayout()) {
      throw table
          .name()
          .refuse("its layout is fixed for this handle. Open it without fixedLayout().");
    }
  }
}
