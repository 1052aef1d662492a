package io.saltpan.internal.autoresize;

import io.saltpan.AutoResize;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.request.PublicErrors;
import io.saltpan.internal.resize.EmptyKeys;
import io.saltpan.internal.resize.ResizeWork;
import io.saltpan.internal.resize.Resizer;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link ResizableTable} on Cassandra. */
record LiveResizableTable(ResizeWork work, AutoResize settings, ThreadPools threads)
    implements ResizableTable {
  private static final Logger LOG = LoggerFactory.getLogger(AutoResizer.class);

  private Table table() {
    return work.table();
  }

  @Override
  public Layout layout() {
    return table().layout();
  }

  @Override
  public OptionalLong currentPeriod() {
    return table().timeline().hasPeriods()
        ? OptionalLong.of(table().timeline().currentPeriod())
        : OptionalLong.empty();
  }

  @Override
  public OptionalLong firstLivePeriod(Layout layout, Duration after) {
    return table().bounds().firstLivePeriod(layout, after);
  }

  /** Any node may be a replica of the new buckets, and a move reads and writes all replicas. */
  @Override
  public boolean hasNodeDown() {
    return work.client().session().getMetadata().getNodes().values().stream()
        .anyMatch(
            node -> node.getState() == com.datastax.oss.driver.api.core.metadata.NodeState.DOWN);
  }

  @Override
  public Optional<String> refusalOf(ResizeRequest request, Layout layout) {
    if (layout.format() != Layout.Format.CURRENT) {
      return Optional.of("The first version may still be using the table. Run upgrade().");
    } else if (layout.settings().adopted() && !settings.hasNoOtherClients()) {
      return Optional.of(
          "The table had rows before Saltpan first opened it. Once no other client computes its buckets, add noOtherClients() to autoResize.");
    } else if (table().timeline().hasPeriods() && !table().bounds().knowsLatestRow(layout)) {
      return Optional.of(
          "It is not known how far ahead the table's rows are dated. Run fitBounds().");
    }
    // A node may be frozen, or cut off from the others, while this instance counts it as up.
    Layout unused = table().catalog().store().confirm();
    try {
      long now = Clocks.SYSTEM.micros();
      work.check(request.proposeIn(layout, now, now));
      return Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public Set<Key> emptyAmong(List<Key> keys, Layout layout) {
    return new EmptyKeys(work.client(), table()).among(keys, layout);
  }

  @Override
  public void update(UnaryOperator<Layout> change) {
    table().catalog().refresh(table().catalog().editor().update(change));
  }

  /** Cancelling the future stops the work after its next step. */
  @Override
  public CompletableFuture<Void> move(Resizer.Goal goal, Runnable onBegun) {
    CompletableFuture<Void> ended = new CompletableFuture<>();
    Resizer resizer = work.resizer(goal);
    AtomicBoolean begun = new AtomicBoolean();
    JobSteps steps =
        new JobSteps() {
          @Override
          public Optional<Duration> step() {
            Optional<Duration> pause = ended.isDone() ? Optional.empty() : resizer.step();
            if (resizer.hasBegun() && !begun.getAndSet(true)) {
              onBegun.run();
            }
            return pause;
          }

          @Override
          public long rows() {
            return resizer.rows();
          }
        };
    threads.blocking().execute(() -> run(steps, ended));
    return ended;
  }

  private void run(JobSteps steps, CompletableFuture<Void> ended) {
    try {
      work.run(() -> steps);
      ended.complete(null);
    } catch (RuntimeException e) {
      if (ended.completeExceptionally(e)) {
        LOG.warn(
            "{}: an automatic resize has stopped: {}",
            table().name(),
            PublicErrors.of(e).getMessage());
      }
    }
  }
}
