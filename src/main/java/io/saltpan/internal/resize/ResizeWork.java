package io.saltpan.internal.resize;

import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.job.CopyChecks;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.TombstoneLimitException;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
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
  @Override
  public long maxBucket() {
    return Math.min(
        Integer.MAX_VALUE, IntegerValues.max(table.structure().bucket().orElseThrow().type()));
  }

  @Override
  public void check(Layout layout) {
    CopyChecks.upFront(
        () ->
            new ResizeChecks(client.session(), table, layout, sideTable.apply(layout))
                .beforeStart());
  }

  @Override
  public JobSteps copy(Layout layout) {
    return new ResizeCopy(client, table, layout, sideTable.apply(layout), job);
  }

  @Override
  public JobSteps drop(Layout layout) {
    AffectedPartitions affected = new AffectedPartitions(table, layout);
    JobSteps steps =
        new Dropper(CopySource.keysOf(table.structure(), table.statements()), affected, layout);
    SideTableCopy side = sideTable.apply(layout);
    if (side != null) {
      steps = JobSteps.inTurn(steps, new Dropper(side.marks(), affected, layout));
    }
    return JobSteps.finishing(steps, () -> ResizeCopy.clearCheckpoints(table, layout));
  }

  /** Deletes partitions, with one tombstone each. */
  private final class Dropper implements JobSteps {
    private final CopySource source;
    private final PartitionFeed partitions;
    private final Layout layout;
    private List<Partition> page = List.of();

    Dropper(CopySource source, AffectedPartitions affected, Layout layout) {
      this.source = source;
      this.partitions = affected.unused(PartitionFeed.scanner(client, source));
      this.layout = layout;
    }

    @Override
    public Optional<Duration> step() {
      if (page.isEmpty() && partitions.hasNext()) {
        page = nextPage();
      }
      KeyStructure structure = table.structure();
      String cql =
          "DELETE FROM " + source.schema().name().cql() + " WHERE " + structure.partitionCql();
      LazyStatement delete = source.statements().of(cql);
      long timestamp = Clocks.SYSTEM.micros() + 2 * layout.settings().skewMicros();
      List<Request> deletes = new ArrayList<>();
      for (Partition partition : page) {
        int bucket = (int) partition.bucket(structure);
        deletes.add(
            new Request.WriteStatements(
                bucket, List.of(delete.bind(partition.values())), timestamp));
      }
      client.call(call -> call.send(deletes));
      page = List.of();
      return JobSteps.goOnIf(partitions.hasNext());
    }

    /**
     * Skips unreadable partitions of a cancelled resize: such a partition usually caused the
     * cancellation, and is in the old range, which stays. After a switch it has to be deleted, so
     * the error is thrown.
     */
    private List<Partition> nextPage() {
      try {
        return partitions.next();
      } catch (TombstoneLimitException e) {
        if (layout.requireResize().phase() != ResizeState.Phase.CANCELLED) {
          throw e;
        }
        partitions.skipUnreadable();
        return List.of();
      }
    }
  }
}
