package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.job.Checkpoint;
import io.saltpan.internal.job.Copier;
import io.saltpan.internal.job.CopyChecks;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.job.CopySink;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.request.Guardrail;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The copying phase of a resize: it copies the rows, and then replays the deletes that a ranking
 * has marked. If the table's columns are altered meanwhile, it starts again.
 */
public final class ResizeCopy implements JobSteps {
  // The prefixes of the two checkpoints' names, which are a stored format.
  private static final String ROWS = "move:";
  private static final String MARKS = "marks:";

  /** A replayed mark may write a row marker with a TTL of 1 s, to expire before reads switch. */
  private static final Duration MARKER_LIFE = Duration.ofMillis(1100);

  private final JobClient client;
  private final Table table;
  private final Layout layout;
  private final @Nullable SideTableCopy side;
  private final JobRunner job;
  private final ResizeChecks checks;
  private final CopyChecks copyChecks;
  private final UndeliveredWrites undelivered;

  private @Nullable Pass pass;

  /** One run of the copy, with the columns that the table had when the run began. */
  private record Pass(TableSchema schema, JobSteps steps) {}

  ResizeCopy(
      JobClient client, Table table, Layout layout, @Nullable SideTableCopy side, JobRunner job) {
    this.client = client;
    this.table = table;
    this.layout = layout;
    this.side = side;
    this.job = job;
    this.checks = new ResizeChecks(client.session(), table, layout, side);
    this.copyChecks = new CopyChecks(client.session());
    this.undelivered = new UndeliveredWrites(client.session(), Clocks.SYSTEM.micros());
  }

  @Override
  public Optional<Duration> step() {
    Pass current = pass == null ? begin() : pass;
    pass = current;
    try {
      return stepOrExplain(current);
    } catch (CopyChecks.AlteredException e) {
      pass = null;
      return JobSteps.goOnIf(true);
    }
  }

  private Optional<Duration> stepOrExplain(Pass current) {
    Optional<Duration> pause;
    try {
      pause = current.steps().step();
    } catch (RequestFailedException e) {
      if (ErrorKind.mayPass(e)) {
        throw e;
      }
      // The select fails if a column has been dropped.
      copyChecks.requireUnchanged(current.schema());
      throw Guardrail.violatedBy(e)
          .<SaltpanException>map(
              name ->
                  new CopyRefusedException(
                      table.name(),
                      "the server's guardrail " + name + " forbids the copy of some row."))
          .orElse(e);
    }
    if (pause.isEmpty()) {
      copyChecks.requireUnchanged(current.schema());
      CopySource unused = checks.source();
      checks.beforeSwitch(table.catalog().notes().read(ConsistencyLevel.ALL));
    }
    return pause;
  }

  private Pass begin() {
    Map<String, List<ByteBuffer>> notes = table.catalog().notes().read(ConsistencyLevel.ALL);
    CopySource source = checks.source();
    TableSchema schema = source.schema();
    checks.beforeCopy(notes, undelivered);
    boolean dropped = SchemaReader.hasDroppedColumns(client.session(), table.name());
    ResizeDestination destination =
        new ResizeDestination(table, layout, side, notes.keySet(), schema, dropped, job.noTtls());
    CopySink cells = new CellCopier(source, table, schema, destination, copyChecks);
    JobSteps rows = copy(source, cells, ROWS, schema);
    if (side == null) {
      return new Pass(schema, rows);
    }
    AtomicBoolean wroteMarker = new AtomicBoolean();
    CopySink replay =
        (pages, elapsed, call) ->
            side.deletes(pages, schema, call)
                .thenCompose(
                    deletes -> {
                      if (deletes.stream().anyMatch(write -> write.change().lifetime() != null)) {
                        wroteMarker.set(true);
                      }
                      return destination.writeAsTheyAre(deletes, call);
                    });
    JobSteps both = JobSteps.inTurn(rows, copy(side.marks(), replay, MARKS, schema));
    Runnable awaitMarkers =
        () -> {
          if (wroteMarker.getAndSet(false)) {
            Clocks.SYSTEM.sleep(MARKER_LIFE.plus(layout.settings().skew()));
          }
        };
    return new Pass(schema, JobSteps.finishing(both, awaitMarkers));
  }

  private JobSteps copy(CopySource source, CopySink sink, String part, TableSchema schema) {
    AffectedPartitions affected = new AffectedPartitions(table, layout);
    // A checkpoint holds only for the same columns, and for partitions in the same order.
    int pass = (Column.join(schema.regular(), Column::cql, ",") + affected.areListed()).hashCode();
    String name = "%s%s:%08x".formatted(part, layout.requireResize().fence(), pass);
    return new Copier(
        client,
        source,
        from -> affected.leaving(PartitionFeed.scanner(client, source), from),
        sink,
        new Checkpoint(table.catalog().notes(), name),
        job.rowsPerSecond());
  }

  /** How many rows a resize has copied, by the checkpoints among a table's notes. */
  public static long rowsCopied(Map<String, List<ByteBuffer>> notes, ResizeState resize) {
    return notes.entrySet().stream()
        // The first version ends the name with the fence.
        .filter(note -> (note.getKey() + ":").startsWith(ROWS + resize.fence() + ":"))
        .mapToLong(note -> Checkpoint.rowsIn(note.getValue()))
        .max()
        .orElse(0);
  }

  /** Removes the checkpoints of a resize that has ended. Blocks. */
  static void clearCheckpoints(Table table, Layout layout) {
    long fence = layout.requireResize().fence();
    Checkpoint.clearAll(
        table.catalog().notes(),
        name -> name.startsWith(ROWS + fence) || name.startsWith(MARKS + fence));
  }

  @Override
  public long rows() {
    return pass == null ? 0 : pass.steps().rows();
  }
}
