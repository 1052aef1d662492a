package io.saltpan.internal.table;

import io.saltpan.Job;
import io.saltpan.Resize;
import io.saltpan.internal.layout.Clocks;
import io.saltpan.internal.layout.Counts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.LayoutTable;
import io.saltpan.internal.layout.Schedule;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.ranking.SideSchema;
import io.saltpan.internal.resize.Mover;
import io.saltpan.internal.resize.Runner;
import io.saltpan.internal.resize.TableRows;
import io.saltpan.internal.schema.TableName;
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
 * @param counts what is wanted from the first period on, or null for the move under way
 * @param from the first period, if it is not the current one
 */
record ResizeHandle(
    TableHandle<?> handle,
    OptionalInt count,
    @Nullable Counts counts,
    OptionalLong from,
    boolean alone,
    Runner runner)
    implements Resize {

  static Resize to(TableHandle<?> handle, int count) {
    SaltSpec.range(handle.open.table.name(), 0, count);
    return of(handle, OptionalInt.of(count), null);
  }

  static Resize asConfigured(TableHandle<?> handle) {
    return of(handle, OptionalInt.empty(), handle.open.configured);
  }

  static Optional<Resize> pending(TableHandle<?> handle) {
    Table table = handle.open.table;
    return handle.open.pan.administer(
        table.name(),
        () ->
            table
                .layouts()
                .stored()
                .filter(store -> store.current().move() != null)
                .map(store -> of(handle, OptionalInt.empty(), null).noOtherClients()));
  }

  private static Resize of(TableHandle<?> handle, OptionalInt count, @Nullable Counts counts) {
    return new ResizeHandle(handle, count, counts, OptionalLong.empty(), false, handle.runner());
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
    return new ResizeHandle(handle, OptionalInt.empty(), wanted, from, alone, runner);
  }

  @Override
  public Resize from(Instant time) {
    if (table().shape().period().isEmpty()) {
      throw table().name().refuse("it has no periods, so a resize moves all rows. Remove from(…).");
    }
    return starting(table().timeline().periodAt(table().name().given("the time", time)));
  }

  @Override
  public Resize allPeriods() {
    return starting(Schedule.ALWAYS);
  }

  private Resize starting(long period) {
    if (count.isEmpty() && counts == null) {
      throw table().name().refuse("a resize under way keeps its periods. Run it, or cancel it.");
    }
    return new ResizeHandle(handle, count, counts, OptionalLong.of(period), alone, runner);
  }

  @Override
  public Resize noOtherClients() {
    return new ResizeHandle(handle, count, counts, from, true, runner);
  }

  @Override
  public Resize rowsPerSecond(int rows) {
    return new ResizeHandle(handle, count, counts, from, alone, runner.atRate(rows));
  }

  @Override
  public Resize onProgress(Consumer<Job.Progress> listener) {
    return new ResizeHandle(handle, count, counts, from, alone, runner.reportingTo(listener));
  }

  @Override
  public Resize assumeNoTtls() {
    return new ResizeHandle(handle, count, counts, from, alone, runner.assumingNoTtls());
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
    LayoutTable store = store();
    if (count.isPresent()) {
      throw table.name().refuse("the resize has no keys. Add forKey(…) or allKeys().");
    }
    if (!cancel && !alone && table.layout().terms().adopted()) {
      throw table
          .name()
          .refuse(
              "it had rows before Saltpan first opened it, and a client that computes its own buckets would lose sight of them. Once none is left, add noOtherClients().");
    }
    Counts wanted =
        counts == null ? null : new Counts(counts.keys(), counts.others(), firstPeriod());
    TableRows rows =
        new TableRows(handle.cluster(), table, handle.companion, store.notes(), runner);
    runner.run(
        () -> {
          refuseToLeaveRanking();
          if (!cancel && wanted != null) {
            rows.check(wanted.from());
          }
          return new Mover(
              table.name(), store, Clocks.SYSTEM, rows, new Mover.Goal(wanted, cancel));
        });
    table.layouts().refresh();
  }

  private void refuseToLeaveRanking() {
    TableName side = SideSchema.nameFor(table().name());
    if (handle.companion == null && SideSchema.exists(handle.open.pan.session, table().name())) {
      throw table()
          .name()
          .refuse("its ranking would be left behind. Resize the Ranking, or drop " + side + ".");
    }
  }

  private long firstPeriod() {
    return table().shape().period().isEmpty()
        ? Schedule.ALWAYS
        : from.orElseGet(table().timeline()::currentPeriod);
  }

  private LayoutTable store() {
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
    return table
        .layouts()
        .stored()
        .orElseThrow(
            () ->
                table
                    .name()
                    .refuse("its layout is fixed. Open it everywhere without fixedLayout()."));
  }
}
