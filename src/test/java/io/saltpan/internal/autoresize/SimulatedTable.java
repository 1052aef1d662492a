package io.saltpan.internal.autoresize;

import com.datastax.oss.driver.api.core.detach.AttachmentPoint;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Periods;
import io.saltpan.internal.catalog.LayoutStore;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.PeriodSearch;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.resize.Resizer;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.TableDefinition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * A table with daily periods, a week's retention and the default lease, on a cluster that never
 * fails. It has a layout and no rows, and the real {@link Resizer} makes its moves.
 */
final class SimulatedTable implements ResizableTable, LayoutStore, Resizer.Rows {
  static final TableName NAME = new TableName("ks", "posts");
  static final Duration RETENTION = Duration.ofDays(7);
  private static final Duration LEASE = Duration.ofSeconds(30);
  private static final Duration SKEW = Duration.ofSeconds(5);
  private static final Duration COPY_PER_KEY = Duration.ofSeconds(2);

  /** A change that was proposed, and when, in epoch milliseconds. */
  record Move(long at, ResizeRequest request) {}

  final List<Move> moves = new ArrayList<>();

  private record Running(Resizer resizer, CompletableFuture<Void> ended, Runnable onBegun) {}

  private final VirtualTime time;
  private final Predicate<Key> isEmpty;
  private final Consumer<Layout> onChange;
  private final Timeline timeline;
  private final PeriodSearch bounds;
  private Layout layout;
  private Running running;
  private long nextStepAt;

  SimulatedTable(VirtualTime time, Predicate<Key> isEmpty, Consumer<Layout> onChange) {
    this.time = time;
    this.isEmpty = isEmpty;
    this.onChange = onChange;
    TableSchema schema =
        new TableSchema(
            NAME,
            new UUID(0, 0),
            List.of(
                column("key", DataTypes.UUID),
                column("day", DataTypes.BIGINT),
                column("bucket", DataTypes.INT)),
            List.of(column("at", DataTypes.TIMESTAMP)),
            List.of(),
            0,
            864_000);
    this.timeline =
        TableDefinition.PLAIN
            .withPeriods(
                new TableDefinition.PeriodDefinition(
                    "day", "at", Periods.every(Duration.ofDays(1))))
            .withRetention(RETENTION)
            .timelineOf(
                KeyStructure.of(schema, Optional.of("bucket"), Optional.of("day")),
                new Codecs(NAME, AttachmentPoint.NONE),
                time);
    this.bounds = new PeriodSearch(NAME, timeline, unused -> false);
    RowBounds rows = bounds.declared(time.now);
    this.layout =
        Layout.seed(
            new LayoutSettings(schema.id(), Map.of("period-column", "day"), LEASE, SKEW, false),
            new StoredBounds(rows, rows, RowBounds.ANY_AGE, true, true, 0),
            BucketMap.seed(BucketRange.UNSALTED, Map.of()));
  }

  private static Column column(String name, DataType type) {
    return new Column(name, type, type.asCql(false, true), false);
  }

  /** Lets time pass, in which a move goes on. */
  void runUntil(long end) {
    while (running != null && nextStepAt <= end) {
      time.now = Math.max(time.now, nextStepAt);
      boolean hadBegun = running.resizer().hasBegun();
      Optional<Duration> pause =
          running.ended().isDone() ? Optional.empty() : running.resizer().step();
      if (!hadBegun && running.resizer().hasBegun()) {
        running.onBegun().run();
      }
      if (pause.isEmpty()) {
        running.ended().complete(null);
        running = null;
      } else {
        nextStepAt = time.now + pause.get().toMillis() + 1;
      }
    }
    time.now = end;
  }

  @Override
  public CompletableFuture<Void> move(Resizer.Goal goal, Runnable onBegun) {
    running =
        new Running(
            new Resizer(NAME, this, time, this, goal),
            new CompletableFuture<>(),
            () -> {
              moves.add(new Move(time.now, goal.request()));
              onBegun.run();
            });
    nextStepAt = time.now;
    return running.ended();
  }

  @Override
  public Layout layout() {
    return layout;
  }

  @Override
  public OptionalLong currentPeriod() {
    return OptionalLong.of(timeline.currentPeriod());
  }

  @Override
  public OptionalLong firstLivePeriod(Layout of, Duration after) {
    return bounds.firstLivePeriod(of, after);
  }

  @Override
  public boolean hasNodeDown() {
    return false;
  }

  @Override
  public Optional<String> refusalOf(ResizeRequest request, Layout of) {
    return Optional.empty();
  }

  @Override
  public Set<Key> emptyAmong(List<Key> keys, Layout of) {
    return keys.stream().filter(isEmpty).collect(Collectors.toSet());
  }

  @Override
  public void update(UnaryOperator<Layout> change) {
    replace(layout, change.apply(layout));
  }

  @Override
  public CompletableFuture<Layout> read(Layout known) {
    return CompletableFuture.completedFuture(layout);
  }

  @Override
  public Layout latest() {
    return layout;
  }

  @Override
  public boolean replace(Layout expected, Layout next) {
    if (!expected.revision().equals(layout.revision())) {
      return false;
    }
    layout = next;
    onChange.accept(next);
    return true;
  }

  @Override
  public Layout confirm() {
    return layout;
  }

  @Override
  public long maxBucket() {
    return Integer.MAX_VALUE;
  }

  @Override
  public long firstEmptyPeriod(Layout of, Duration within) {
    return bounds.lastWritablePeriod(of, within) + 1;
  }

  @Override
  public void check(Layout proposal) {}

  @Override
  public JobSteps copy(Layout of) {
    ResizeRequest request = moves.get(moves.size() - 1).request();
    int copied = request.copies() ? request.counts().keys().size() - request.emptyKeys().size() : 0;
    long doneAt = time.now + COPY_PER_KEY.toMillis() * copied;
    return () ->
        Optional.of(Duration.ofMillis(doneAt - time.now)).filter(left -> left.toMillis() > 0);
  }

  @Override
  public JobSteps drop(Layout of) {
    return Optional::empty;
  }
}
