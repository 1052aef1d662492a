package io.saltpan.internal.resize;

import io.saltpan.internal.layout.Clocks;
import io.saltpan.internal.layout.Integers;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Stamp;
import io.saltpan.internal.request.Template;
import io.saltpan.internal.schema.Shape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A resize's work on a real table. */
public final class TableRows implements Mover.Rows {
  private final Cluster cluster;
  private final Table table;
  private final Function<Layout, @Nullable MovingSideTable> sideTable;
  private final Runner job;

  /** {@code sideTable} gives that of a layout's ranking, or null if it has none. */
  public TableRows(
      Cluster cluster,
      Table table,
      Function<Layout, @Nullable MovingSideTable> sideTable,
      Runner job) {
    this.cluster = cluster;
    this.table = table;
    this.sideTable = sideTable;
    this.job = job;
  }

  @Override
  public long maxBucket() {
    return Math.min(Integer.MAX_VALUE, Integers.max(table.shape().bucket().orElseThrow().type()));
  }

  @Override
  public void check(Layout layout) {
    Source unused =
        CopyChecks.upFront(
            () ->
                new MoveChecks(cluster.session(), table, layout)
                    .beforeStart(sideTable.apply(layout)));
  }

  @Override
  public Steps copy(Layout layout) {
    return new MoveCopy(cluster, table, layout, sideTable.apply(layout), job);
  }

  @Override
  public Steps drop(Layout layout) {
    AffectedPartitions affected = new AffectedPartitions(table, layout);
    Steps steps = drop(Source.keysOf(table), affected, layout);
    MovingSideTable side = sideTable.apply(layout);
    if (side != null) {
      steps = Steps.inTurn(steps, drop(side.marks(), affected, layout));
    }
    return Steps.finishing(steps, () -> MoveCopy.clearCheckpoints(table, layout));
  }

  private Steps drop(Source source, AffectedPartitions affected, Layout layout) {
    return new Dropper(source, affected.unused(source.scanner(cluster)), layout);
  }

  /** Deletes partitions, with one tombstone each. */
  private final class Dropper implements Steps {
    private final Source source;
    private final Partitions partitions;
    private final Layout layout;
    private List<Partition> page = List.of();

    Dropper(Source source, Partitions partitions, Layout layout) {
      this.source = source;
      this.partitions = partitions;
      this.layout = layout;
    }

    @Override
    public Optional<Duration> step() {
      if (page.isEmpty() && partitions.hasNext()) {
        page = partitions.next();
      }
      Shape shape = table.shape();
      Template delete =
          source
              .templates()
              .of("DELETE FROM " + source.schema().name().cql() + " WHERE " + shape.partitionCql());
      Stamp stamp = Stamp.pinned(Clocks.SYSTEM.micros() + 2 * layout.terms().skewMicros());
      List<Request> deletes = new ArrayList<>();
      for (Partition partition : page) {
        List<Integer> bucket = List.of((int) partition.bucket(shape));
        deletes.add(
            new Request.Write(bucket, List.of(delete.bind(partition.values())), false, stamp));
      }
      cluster.send(deletes);
      page = List.of();
      return Steps.goOnIf(partitions.hasNext());
    }

    @Override
    public String phase() {
      return layout.requireMove().phase().label();
    }

    @Override
    public long rows() {
      return 0;
    }
  }
}
