package io.saltpan.cli;

import io.saltpan.BucketedTable;
import io.saltpan.TableLayout;
import io.saltpan.internal.cql.ValueText;
import io.saltpan.internal.period.PeriodGrid;
import io.saltpan.internal.period.StoredPeriods;
import io.saltpan.internal.schema.Column;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Works out what a resize will move, and about how long it will take. */
final class ResizePreview {
  private final StoredTable stored;
  private final BucketedTable<?> table;
  private final List<Object[]> keys;
  private final int buckets;
  private final List<String> lines = new ArrayList<>();

  /** The start of the first period that changes, or nothing if all rows move. */
  private final Optional<Instant> from;

  /**
   * With no keys, all change. {@code firstTime} is a time in the first period, or empty for all.
   */
  ResizePreview(
      StoredTable stored,
      BucketedTable<?> table,
      List<Object[]> keys,
      int buckets,
      Optional<Instant> firstTime) {
    this.stored = stored;
    this.table = table;
    this.keys = keys;
    this.buckets = buckets;
    this.from =
        firstTime.filter(time -> stored.layout.settings().hasPeriods()).map(this::startOfPeriod);
  }

  private Instant startOfPeriod(Instant time) {
    PeriodGrid grid = new PeriodGrid(StoredPeriods.parse(stored.layout.settings().bucketing()));
    return grid.start(grid.periodAt(time.toEpochMilli())).toInstant();
  }

  List<String> lines() {
    return lines;
  }

  /** Describes the resize in {@link #lines}, which takes a count of its rows. */
  Schedule schedule(boolean nextPeriod, int rowsPerSecond) {
    TableLayout layout = stored.describe();
    String periods =
        nextPeriod
            ? ", from the next period that has no rows"
            : from.map(start -> ", from the period that starts at " + start)
                .orElse(stored.layout.settings().hasPeriods() ? ", in all periods" : "");
    lines.add("This resizes " + stored.name + periods + ":");
    if (keys.isEmpty()) {
      lines.add(
          "  every key: %d -> %d bucket(s), also the %d with a count of their own"
              .formatted(
                  latestCount(layout, Optional.empty()),
                  buckets,
                  stored.layout.reading().keys().size()));
    }
    for (Object[] key : keys) {
      lines.add(
          "  %s: %d -> %d bucket(s)"
              .formatted(
                  ValueText.ofKey(List.of(key)),
                  latestCount(layout, Optional.of(List.of(key))),
                  buckets));
    }
    layout
        .move()
        .ifPresent(
            move ->
                lines.add(
                    move.automatic()
                        ? "It first finishes an automatic resize."
                        : "A resize is already under way. This goes on with it if it is the same, and fails otherwise."));
    if (nextPeriod) {
      Schedule schedule = Schedule.ofResize(stored.layout.settings(), null);
      lines.add(
          "It copies nothing, and takes about %s.".formatted(Times.roughly(schedule.total())));
      return schedule;
    }
    RowEstimate rows =
        RowEstimate.of(
            keys.isEmpty()
                ? List.of(() -> table.scan().stream())
                : keys.stream().map(this::rowsOf).toList());
    Schedule schedule =
        Schedule.ofResize(stored.layout.settings(), Schedule.toCopy(rows.rows(), rowsPerSecond));
    lines.add(rows.describe("copies", schedule.total()));
    lines.add(
        rows.equals(new RowEstimate(0, true))
            ? "No rows were found. Check the keys, which are case-sensitive."
            : "Meanwhile these rows are written twice, and conditions and old timestamps on them are refused.");
    return schedule;
  }

  private static int latestCount(TableLayout layout, Optional<List<Object>> key) {
    List<TableLayout.KeyBuckets> own =
        layout.counts().stream().filter(count -> count.key().equals(key)).toList();
    return own.isEmpty()
        ? latestCount(layout, Optional.empty())
        : own.get(own.size() - 1).buckets();
  }

  private Supplier<Stream<?>> rowsOf(Object[] key) {
    // Where a number dates the rows, all periods are counted.
    Optional<Column> time =
        stored.structure().clustering().stream().findFirst().filter(Column::isTime);
    return () ->
        (from.isPresent() && time.isPresent()
                ? table.query(key).gte(time.get().cql(), from.get())
                : table.query(key))
            .stream();
  }
}
