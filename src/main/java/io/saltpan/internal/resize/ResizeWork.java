package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.job.CopyChecks;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks, copies and deletes a table's rows when a {@link Resizer} reaches the phase for it.
 *
 * @param sideTable gives the side table of a layout's ranking, or null if it has none
 */
public record ResizeWork(
    JobClient client,
    Table table,
    Function<Layout, @Nullable SideTableCopy> sideTable,
    JobRunner job)
    implements Resizer.Rows {
  /**
   * In microseconds. The parts of a write just after the fence may have slightly lower timestamps.
   */
  private static final long CLEARING_MARGIN = 1000;

  @Override
  public long maxBucket() {
    return Math.min(
        Integer.MAX_VALUE, IntegerValues.max(table.structure().bucket().orElseThrow().type()));
  }

  @Override
  public long firstEmptyPeriod(Layout layout, Duration within) {
    return table.bounds().lastWritablePeriod(layout, within) + 1;
  }

  @Override
  public void check(Layout proposal) {
    CopyChecks.upFront(() -> checks(proposal).beforeStart());
  }

  private ResizeChecks checks(Layout layout) {
    return new ResizeChecks(client.session(), table, layout, sideTable.apply(layout));
  }

  @Override
  public JobSteps copy(Layout layout) {
    ResizeState resize = layout.requireResize();
    if (!resize.copies()) {
      return JobSteps.once(
          () ->
              checks(layout)
                  .refuseDeletesAhead(table.catalog().notes().read(ConsistencyLevel.ALL)));
    }
    JobSteps steps =
        resize.firstFreshBucket().isPresent()
            ? new ResizeCopy(client, table, layout, sideTable.apply(layout), job)
            : awaitingLateWrites(layout);
    List<Key> returning = resize.returningKeys(layout.baseRanges());
    if (returning.isEmpty()) {
      return steps;
    }
    // A write that failed may have left a row in the usual range, where it must not appear now.
    JobSteps clear =
        delete(
            layout,
            scanner -> new AffectedPartitions(table, layout).reused(),
            resize.fence() - CLEARING_MARGIN);
    return JobSteps.inTurn(
        steps, JobSteps.inTurn(new EmptyKeys(client, table).requiring(returning, layout), clear));
  }

  private JobSteps awaitingLateWrites(Layout layout) {
    UndeliveredWrites undelivered = new UndeliveredWrites(client.session(), Clocks.SYSTEM.micros());
    return JobSteps.once(
        () ->
            checks(layout)
                .beforeCopy(table.catalog().notes().read(ConsistencyLevel.ALL), undelivered));
  }

  /**
   * The tombstones' timestamp is fixed now. If this process is paused until a key has returned to
   * the range, they are then too old to hide any of its rows.
   */
  @Override
  public JobSteps drop(Layout layout) {
    long timestamp = Clocks.SYSTEM.micros() + 2 * layout.settings().skewMicros();
    return JobSteps.finishing(
        delete(layout, new AffectedPartitions(table, layout)::unused, timestamp),
        () -> ResizeCopy.clearCheckpoints(table, layout));
  }

  /** Deletes some partitions of the table, and the same ones of a ranking's side table. */
  private JobSteps delete(
      Layout layout, Function<PartitionFeed.Scanner, PartitionFeed> partitions, long timestamp) {
    boolean cancelled = layout.requireResize().phase() == ResizeState.Phase.CANCELLED;
    Function<CopySource, JobSteps> deleter =
        source ->
            new PartitionDeleter(
                client,
                table.structure(),
                source,
                partitions.apply(PartitionFeed.scanner(client, source)),
                timestamp,
                cancelled);
    JobSteps steps = deleter.apply(CopySource.keysOf(table.structure(), table.statements()));
    SideTableCopy side = sideTable.apply(layout);
    return side == null ? steps : JobSteps.inTurn(steps, deleter.apply(side.marks()));
  }

  /** Takes a resize to its end on this thread, and then lets this instance use the new layout. */
  public void run(Supplier<JobSteps> steps) {
    try {
      job.run(steps);
    } finally {
      // A failure is harmless, since the lease is renewed regularly.
      CompletableFuture<Boolean> renewed =
          table.catalog().renewAnew().handle((lease, error) -> true);
      if (!Thread.currentThread().isInterrupted()) {
        Futures.await(renewed);
      }
    }
  }

  public Resizer resizer(Resizer.Goal goal) {
    return new Resizer(table.name(), table.catalog().store(), Clocks.SYSTEM, this, goal);
  }

  /** A layout without the rules of periods that have no rows left, or the same object. */
  public Layout withoutClosedRules(Layout layout) {
    OptionalLong first = table.bounds().firstLivePeriod(layout, Duration.ZERO);
    return first.isEmpty()
        ? layout
        : layout.withoutPeriodsBefore(first.getAsLong(), Clocks.SYSTEM.micros());
  }
}
