package io.saltpan.simulation;

import com.datastax.oss.driver.api.core.DriverTimeoutException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.resize.AffectedPartitions;
import io.saltpan.internal.resize.Resizer;
import io.saltpan.internal.scan.PartitionLister.Listed;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A process that runs Saltpan's own resizer on its own choice of partitions, and may crash after
 * any step. What the resizer reports at its end is checked against what happened to the layout.
 */
final class Operator implements Resizer.Rows {
  private final Schedule run;
  private final World world;
  private final World.Host process;
  private final Table table;
  private final Resizer.Goal goal;
  private final Resizer resizer;
  private final int firstRevision;
  boolean finished;

  Operator(Schedule run, Resizer.Goal goal) {
    this.run = run;
    this.world = run.world;
    this.process = world.new Host();
    this.table = run.events.open(process, 0, run.layout);
    this.goal = goal;
    this.resizer = new Resizer(table.name(), table.catalog().store(), process, this, goal);
    this.firstRevision = run.layout.history.size() - 1;
  }

  void step() {
    long pause = World.LEASE / 10;
    try {
      Optional<Duration> next = resizer.step();
      pause = next.orElse(Duration.ZERO).toNanos() / 1000;
      if (next.isEmpty()) {
        finish(null);
      }
    } catch (DriverTimeoutException e) {
      run.lostSteps++;
    } catch (SaltpanException e) {
      finish(e.getMessage());
    }
    if (!finished && world.fault(0.02)) {
      run.crashedIn.add(resizer.phase());
      finished = true;
    }
    if (!finished) {
      process.run(pause + 1, this::step);
    }
  }

  private void finish(String failure) {
    finished = true;
    String report =
        (goal.cancel() ? "cancel" : "run") + (failure == null ? " returned" : " failed");
    run.reports.add(report);
    if (!isTrue(failure)) {
      run.history.violations.add(report + " wrongly: " + failure);
    }
    Layout pending = goal.pending();
    if (goal.cancel() && failure == null && pending != null) {
      run.reportedCancelled.add(pending.resize().firstBucket());
    }
  }

  private boolean isTrue(String failure) {
    List<Layout> since = run.layout.history.subList(firstRevision, run.layout.history.size());
    Layout pending = goal.pending();
    if (failure == null && goal.cancel()) {
      return pending == null || !hasMove(run.layout.decided, pending);
    } else if (failure == null && pending == null) {
      return since.stream().anyMatch(layout -> goal.request().isMetBy(layout.baseRanges(), layout));
    } else if (failure == null) {
      BucketMap wanted = pending.resize().target().counts();
      return since.stream().anyMatch(layout -> layout.baseRanges().counts().equals(wanted));
    } else if (failure.contains("cannot be cancelled")) {
      return goal.cancel()
          && (pending == null
              || since.stream().anyMatch(layout -> !layout.reading().equals(pending.baseRanges())));
    } else if (failure.contains("another resize is under way")) {
      return pending == null && since.stream().anyMatch(layout -> layout.resize() != null);
    }
    // It was cancelled, or else another resize came before this resizer saw its end.
    return failure.contains("was cancelled")
        && (since.stream()
                .anyMatch(
                    layout ->
                        layout.resize() != null
                            && layout.resize().phase() == ResizeState.Phase.CANCELLED)
            || since.stream().map(Layout::baseRanges).distinct().count() > 2
            || (pending == null && since.stream().map(Layout::baseRanges).distinct().count() > 1));
  }

  private static boolean hasMove(Layout layout, Layout of) {
    return layout.resize() != null && layout.resize().firstBucket() == of.resize().firstBucket();
  }

  @Override
  public long maxBucket() {
    return Integer.MAX_VALUE;
  }

  @Override
  public long firstEmptyPeriod(Layout layout, Duration within) {
    return table.bounds().lastWritablePeriod(layout, within) + 1;
  }

  @Override
  public void check(Layout layout) {}

  @Override
  public JobSteps copy(Layout layout) {
    int only =
        run.without == Schedule.Without.ALL_REPLICAS ? world.random.nextInt(Data.REPLICAS) : -1;
    return new Script(
        new AffectedPartitions(table, layout).leaving(this::scan, null),
        page -> {
          Map<Partition, Map<Integer, Data.Visible>> rows = new LinkedHashMap<>();
          process.call(
              () ->
                  page.forEach(
                      partition ->
                          rows.put(
                              partition,
                              run.data.read(partition, replica -> only < 0 || replica == only))));
          return () -> process.call(() -> rows.forEach((from, some) -> write(from, some, layout)));
        });
  }

  private void write(Partition from, Map<Integer, Data.Visible> rows, Layout layout) {
    Key key = from.key(table.structure());
    rows.forEach(
        (id, row) -> {
          List<ByteBuffer> clustering = List.of(Events.clusteringOf(id));
          long period = table.timeline().periodOf(clustering);
          BucketRange range = layout.requireResize().target().at(key, period);
          Partition to =
              new Partition(table.partition(key, period, table.bucketFor(range, key, clustering)));
          for (int replica = 0; replica < Data.REPLICAS; replica++) {
            if (row.value() == null) {
              run.data.mark(to, replica, id, layout.requireResize().fence());
            } else {
              run.data.put(to, replica, id, row.value(), row.written());
            }
          }
        });
  }

  @Override
  public JobSteps drop(Layout layout) {
    return new Script(
        new AffectedPartitions(table, layout).unused(this::scan),
        page -> () -> process.call(() -> page.forEach(this::drop)));
  }

  private void drop(Partition partition) {
    for (int replica = 0; replica < Data.REPLICAS; replica++) {
      run.data.delete(partition, replica, id -> true, process.micros() + 2 * World.SKEW);
    }
  }

  private PartitionFeed scan(Predicate<Listed> wanted, Partition from, ByteBuffer least) {
    List<Partition> found = new ArrayList<>();
    for (Partition partition : run.data.partitions()) {
      run.data.read(partition, replica -> true).keySet().stream()
          .filter(id -> least == null || Events.dateOf(id) >= least.getLong(0))
          .findFirst()
          .filter(id -> wanted.test(new Listed(partition, Events.clusteringOf(id))))
          .ifPresent(id -> found.add(partition));
    }
    return PartitionFeed.listed(found::stream, from);
  }

  /** Works on a few partitions at a time. A read leaves its write as a step of its own. */
  private static final class Script implements JobSteps {
    private static final int PARTITIONS_PER_STEP = 6;

    private final PartitionFeed partitions;
    private final Function<List<Partition>, Runnable> read;
    private final List<Partition> queue = new ArrayList<>();
    private Runnable write;

    Script(PartitionFeed partitions, Function<List<Partition>, Runnable> read) {
      this.partitions = partitions;
      this.read = read;
    }

    @Override
    public Optional<Duration> step() {
      if (write != null) {
        write.run();
        write = null;
      } else if (!queue.isEmpty()) {
        List<Partition> page = queue.subList(0, Math.min(PARTITIONS_PER_STEP, queue.size()));
        write = read.apply(List.copyOf(page));
        page.clear();
      } else if (partitions.hasNext()) {
        queue.addAll(partitions.next());
      }
      return JobSteps.goOnIf(write != null || !queue.isEmpty() || partitions.hasNext());
    }

    @Override
    public String phase() {
      return "working";
    }

    @Override
    public long rows() {
      return 0;
    }
  }
}
