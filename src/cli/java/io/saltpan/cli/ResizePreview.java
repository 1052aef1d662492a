package io.saltpan.cli;

import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.BucketedTable;
import io.saltpan.TableLayout;
import io.saltpan.internal.cql.ValueText;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.period.PeriodGrid;
import io.saltpan.internal.period.StoredPeriods;
import io.saltpan.internal.schema.Column;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Works out what a resize will move, and about how long it will take. */
final class ResizePreview {
  private final StoredTable stored;
  private final BucketedTable<Map<String, Optional<Object>>> table;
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
      BucketedTable<Map<String, Optional<Object>>> table,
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
      int own = stored.layout.reading().keys().size();
      lines.add(
          "  every key: %s -> %d bucket(s)%s"
              .formatted(
                  countsOf(layout, Optional.empty(), nextPeriod),
                  buckets,
                  own == 0 ? "" : ", also the " + own + " with a count of their own"));
    }
    for (Object[] key : keys) {
      lines.add(
          "  %s: %s -> %d bucket(s)"
              .formatted(
                  ValueText.ofKey(List.of(key)),
                  countsOf(layout, Optional.of(List.of(key)), nextPeriod),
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
            needsScan()
                ? List.of(() -> table.scan().stream().map(this::moves))
                : keys.stream().map(this::rowsOf).toList());
    Schedule schedule =
        Schedule.ofResize(stored.layout.settings(), Schedule.toCopy(rows.rows(), rowsPerSecond));
    lines.add(rows.describe("copies", schedule.total()));
    lines.add(
        rows.equals(new RowEstimate(0, true))
            ? "No rows were found there."
                + (keys.isEmpty() ? "" : " Check the keys, which are case-sensitive.")
            : "Meanwhile these rows are written twice, and conditions and old timestamps on them are refused.");
    return schedule;
  }

  /** The counts that a key has in the periods that change, in order of time. */
  private String countsOf(TableLayout layout, Optional<List<Object>> key, boolean nextPeriod) {
    List<TableLayout.KeyBuckets> own =
        layout.counts().stream().filter(count -> count.key().equals(key)).toList();
    if (own.isEmpty()) {
      return countsOf(layout, Optional.empty(), nextPeriod);
    }
    Instant start = nextPeriod ? Instant.MAX : from.orElse(Instant.MIN);
    long begun =
        own.stream().filter(count -> !count.from().orElse(Instant.MIN).isAfter(start)).count();
    return own.stream()
        .skip(begun - 1)
        .map(count -> Integer.toString(count.buckets()))
        .distinct()
        .collect(Collectors.joining(" and "));
  }

  /** Whether only a scan finds all rows that move, since no query knows how far back they go. */
  private boolean needsScan() {
    StoredBounds bounds = stored.layout.bounds();
    return keys.isEmpty()
        || (stored.layout.settings().hasPeriods()
            && (from.isEmpty() || timeColumn().isEmpty())
            && !(bounds.complete() && bounds.reliedOn()));
  }

  private boolean moves(Map<String, Optional<Object>> row) {
    Object[] own =
        stored.structure().key().stream()
            .flatMap(column -> row.getOrDefault(column.name(), Optional.empty()).stream())
            .toArray();
    return isInPeriods(row)
        && (keys.isEmpty() || keys.stream().anyMatch(key -> Arrays.equals(key, own)));
  }

  /** The column that dates a row. Where a number does, all periods are counted. */
  private Optional<Column> timeColumn() {
    return stored.structure().clustering().stream().findFirst().filter(Column::isTime);
  }

  private boolean isInPeriods(Map<String, Optional<Object>> row) {
    Optional<Instant> dated =
        timeColumn()
            .flatMap(column -> row.getOrDefault(column.name(), Optional.empty()))
            .map(
                time ->
                    time instanceof UUID id
                        ? Instant.ofEpochMilli(Uuids.unixTimestamp(id))
                        : (Instant) time);
    return from.isEmpty() || dated.isEmpty() || !dated.get().isBefore(from.get());
  }

  private Supplier<Stream<Boolean>> rowsOf(Object[] key) {
    Optional<Column> time = timeColumn();
    return () ->
        (from.isPresent() && time.isPresent()
                ? table.query(key).gte(time.get().cql(), from.get())
                : table.query(key))
            .stream().map(row -> true);
  }
}
