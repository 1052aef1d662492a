package io.saltpan.simulation;

import com.datastax.oss.driver.api.core.DriverTimeoutException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.resize.AffectedPartitions;
import io.saltpan.internal.resize.Resizer;
import io.saltpan.internal.scan.PartitionLister.Listed;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * A process that runs Saltpan's own resizer on its own choice of partitions, and may crash after
 * any step. It takes the steps of {@code ManualResize} and {@code ResizeWork} on the simulated
 * rows. What the resizer reports at its end is checked against what happened to the layout.
 */
final class Operator implements Resizer.Rows {
  private static final String REFUSED = "refused, since ";
  private static final long CLEARING_MARGIN = 1000;

  private final Schedule run;
  private final World world;
  private final World.Host process;
  private final Table table;
  private final Resizer.Goal goal;
  private final Resizer resizer;
  private final int firstRevision;

  /** Whether it has worked on an automatic resize that was in its way, and not proposed since. */
  private boolean helped;

  boolean finished;

  Operator(Schedule run, Resizer.Goal asked) {
    this.run = run;
    this.world = run.world;
    this.process = world.new Host();
    this.table =
        run.events.open(process, world.random.nextInt(Events.DEFINITIONS.size()), run.layout);
    this.goal =
        new Resizer.Goal(
            withEmptyKeys(asked.request()), asked.pending(), asked.cancel(), asked.basis());
    run.operators.add(process);
    this.resizer = new Resizer(table.name(), table.catalog().store(), process, this, goal);
    this.firstRevision = run.layout.history.size() - 1;
  }

  private ResizeRequest withEmptyKeys(ResizeRequest request) {
    if (request == null
        || !request.copies()
        || request.counts().others().isPresent()
        || request.counts().from() > table.timeline().currentPeriod()) {
      return request;
    }
    Layout layout = run.layout.decided;
    BucketCounts counts = request.counts();
    IntSummaryStatistics usual = layout.baseRanges().usual().countsFrom(counts.from());
    Set<Key> empty = new HashSet<>();
    counts
        .keys()
        .forEach(
            (key, count) -> {
              if (count == usual.getMin()
                  && count == usual.getMax()
                  && layout.baseRanges().keys().containsKey(key)
                  && isEmpty(key, layout)) {
                empty.add(key);
              }
            });
    return new ResizeRequest(counts, request.requester(), true, empty);
  }

  private boolean isEmpty(Key key, Layout layout) {
    for (Timeline.PeriodRange own : layout.baseRanges().ownPeriods(key)) {
      long last = Math.min(own.last(), table.bounds().lastPeriod(layout));
      for (long period = Math.max(own.first(), table.bounds().firstPeriod(layout));
          period <= last;
          period++) {
        for (int bucket : layout.read(key, period).all()) {
          if (!run.data
              .read(new Partition(table.partition(key, period, bucket)), replica -> true)
              .isEmpty()) {
            return false;
          }
        }
      }
    }
    return true;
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
    } catch (SaltpanException | IllegalArgumentException e) {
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
    if (failure != null && failure.contains("held up")) {
      run.reports.add("held up");
    } else if (failure == null && helped) {
      run.reports.add("finished an automatic resize");
    }
    Layout pending = goal.pending();
    // Later resizes may have undone all of it, which leaves what a cancel would.
    if (goal.cancel()
        && failure == null
        && pending != null
        && since().stream()
            .map(Layout::baseRanges)
            .dropWhile(pending.baseRanges()::equals)
            .noneMatch(pending.baseRanges()::equals)) {
      run.reportedCancelled.add(pending.resize().firstBucket());
    }
  }

  private List<Layout> since() {
    return run.layout.history.subList(firstRevision, run.layout.history.size());
  }

  /** Whether some ranges have the counts that were asked for, at least from some period on. */
  private boolean hasCounts(BucketMap ranges, Layout layout) {
    ResizeRequest request = goal.request();
    return new ResizeRequest(request.counts(), request.requester(), true, Set.of())
        .from(request.copies() ? request.counts().from() : Long.MAX_VALUE)
        .isMetBy(ranges, layout);
  }

  private boolean isTrue(String failure) {
    List<Layout> since = since();
    Layout pending = goal.pending();
    if (failure == null && goal.cancel()) {
      return pending == null || !hasMove(run.layout.decided, pending);
    } else if (failure == null && pending == null) {
      return (goal.basis() != null && !resizer.hasBegun())
          || since.stream().anyMatch(layout -> hasCounts(layout.baseRanges(), layout));
    } else if (failure == null) {
      BucketMap wanted = pending.resize().target().counts();
      return since.stream().anyMatch(layout -> layout.baseRanges().counts().equals(wanted));
    } else if (failure.contains("cannot be cancelled")) {
      return goal.cancel()
          && (pending == null
              || since.stream().anyMatch(layout -> !layout.reading().equals(pending.baseRanges())));
    } else if (failure.contains("another resize is under way")) {
      return pending == null
          && since.stream()
              .anyMatch(layout -> layout.resize() != null && !layout.resize().automatic());
    } else if (failure.contains(REFUSED)) {
      return !resizer.hasBegun() || failure.contains("was undone");
    } else if (failure.contains("held up")) {
      return since.stream()
          .anyMatch(layout -> layout.resize() != null && !layout.resize().copies());
    } else if (helped
        && since.stream()
            .noneMatch(
                layout -> layout.resize() != null && hasCounts(layout.resize().target(), layout))) {
      return false;
    }
    // It was cancelled, or else another resize came before this resizer saw its end.
    return failure.contains("was cancelled")
        && (since.stream()
                .anyMatch(
                    layout ->
                        layout.resize() != null
                            && layout.resize().phase() == ResizeState.Phase.CANCELLED)
            || changesOfRanges(since) > (pending == null ? 0 : 1));
  }

  private static long changesOfRanges(List<Layout> layouts) {
    return IntStream.range(1, layouts.size())
        .filter(i -> !layouts.get(i).baseRanges().equals(layouts.get(i - 1).baseRanges()))
        .count();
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
    return run.without == Without.EMPTY_PERIOD
        ? table.timeline().currentPeriod() + 1
        : table.bounds().lastWritablePeriod(layout, within) + 1;
  }

  @Override
  public void check(Layout proposal) {
    helped = false;
    try {
      checkNotes(proposal);
    } catch (CopyRefusedException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  private void checkNotes(Layout layout) {
    ResizeState resize = layout.requireResize();
    Note note = resize.copies() ? Note.OWN_TIMESTAMPS : Note.deletedAhead(0);
    boolean matters = resize.copies() ? resize.automatic() : run.without != Without.DELETES_AHEAD;
    if (matters && process.call(() -> run.layout.hasNote(note))) {
      throw new CopyRefusedException(table.name(), REFUSED + "there is the note " + note.name());
    }
  }

  @Override
  public JobSteps copy(Layout layout) {
    ResizeState resize = layout.requireResize();
    JobSteps steps = JobSteps.once(() -> checkNotes(layout));
    if (resize.copies() && resize.firstFreshBucket().isPresent()) {
      steps =
          JobSteps.finishing(JobSteps.inTurn(steps, copyRows(layout)), () -> checkNotes(layout));
    }
    List<Key> returning = resize.returningKeys(layout.baseRanges());
    if (returning.isEmpty()) {
      return steps;
    }
    if (run.without != Without.EMPTINESS_CHECK) {
      steps = JobSteps.finishing(steps, () -> returning.forEach(key -> requireEmpty(key, layout)));
    }
    return run.without == Without.CLEARING
        ? steps
        : JobSteps.inTurn(
            steps,
            delete(
                new AffectedPartitions(table, layout).reused(),
                () -> resize.fence() - CLEARING_MARGIN));
  }

  private void requireEmpty(Key key, Layout layout) {
    if (!process.call(() -> isEmpty(key, layout))) {
      throw new CopyRefusedException(table.name(), REFUSED + "a key was written.");
    }
  }

  private JobSteps copyRows(Layout layout) {
    int only = run.without == Without.ALL_REPLICAS ? world.random.nextInt(Data.REPLICAS) : -1;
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
          return () -> send(() -> rows.forEach((from, some) -> write(from, some, layout)));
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
    helped |= layout.requireResize().automatic() && !resizer.hasBegun();
    if (world.fault(0.03)) {
      // Paused before it reads its clock.
      world.runFor(world.random.nextLong(10 * World.LEASE));
    }
    LongSupplier present = () -> process.micros() + 2 * World.SKEW;
    long fixed = present.getAsLong();
    return delete(
        new AffectedPartitions(table, layout).unused(this::scan),
        run.without == Without.FIXED_TIMESTAMP ? present : () -> fixed);
  }

  private JobSteps delete(PartitionFeed partitions, LongSupplier timestamp) {
    return new Script(
        partitions,
        page -> () -> send(() -> page.forEach(one -> delete(one, timestamp.getAsLong()))));
  }

  private void delete(Partition partition, long timestamp) {
    for (int replica = 0; replica < Data.REPLICAS; replica++) {
      run.data.delete(partition, replica, id -> true, timestamp);
    }
  }

  /** Some writes are made only after a pause in which others have gone through whole resizes. */
  private void send(Runnable write) {
    if (world.fault(0.05)) {
      world.after(world.random.nextLong(15 * World.LEASE), write);
      throw World.LOST;
    }
    process.call(write);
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
