package io.saltpan.internal.resize;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.ALL;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Clocks;
import io.saltpan.internal.layout.Integers;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Move;
import io.saltpan.internal.layout.Notes;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Schedule;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Stamp;
import io.saltpan.internal.request.Template;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.write.Mutation;
import io.saltpan.internal.write.Writer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A resize's work on a real table. */
public final class TableRows implements Mover.Rows {
  private static final int MAX_PERIODS = 100_000;

  // How the names of the two checkpoints start.
  private static final String ROWS = "move:";
  private static final String MARKS = "marks:";

  private final Cluster cluster;
  private final Table table;
  private final @Nullable Companion companion;
  private final Notes notes;
  private final Runner job;

  public TableRows(
      Cluster cluster, Table table, @Nullable Companion companion, Notes notes, Runner job) {
    this.companion = companion;
    this.cluster = cluster;
    this.table = table;
    this.notes = notes;
    this.job = job;
  }

  /** Refuses a move from a period onward that could not be faithful. Blocks. */
  public void check(long from) {
    source();
    if (from != Schedule.ALWAYS
        && lastPeriod(notes.read(LOCAL_QUORUM).keySet()) - from > MAX_PERIODS) {
      throw table
          .name()
          .refuse(
              "the resize spans more than %,d periods, up to the greatest maxAhead that the table was opened with. Use allPeriods()."
                  .formatted(MAX_PERIODS));
    }
  }

  private Source source() {
    TableSchema schema = SchemaReader.read(cluster.session(), table.name());
    if (!schema.id().equals(table.shape().schema().id())
        || !schema.regular().equals(table.shape().schema().regular())) {
      throw table
          .name()
          .refuse("it has been altered, so a copy could miss a column. Open it again.");
    }
    long least = 2 * Cluster.DEADLINE.toSeconds();
    if (schema.gcGraceSeconds() < least) {
      throw table
          .name()
          .refuse(
              "a delete could be forgotten while its row is being copied. Set gc_grace_seconds to at least %d during the resize."
                  .formatted(least));
    }
    return Source.of(cluster.session(), schema, table.shape().partition(), table);
  }

  @Override
  public long maxBucket() {
    return Math.min(Integer.MAX_VALUE, Integers.max(table.shape().bucket().orElseThrow().type()));
  }

  @Override
  public Steps copy(Layout layout) {
    Set<String> declared = notes.read(ALL).keySet();
    Source source = source();
    long last = lastPeriod(declared);
    Destination destination = new NewRanges(layout, hidesTtls(source.schema(), declared));
    Steps rows = copy(source, new Copies(source, table, destination), ROWS, layout, last);
    if (companion == null) {
      return rows;
    }
    Sink replay = (pages, elapsed, call) -> destination.write(companion.deletes(pages), call);
    return Steps.inTurn(rows, copy(companion.marks(), replay, MARKS, layout, last));
  }

  private Steps copy(Source source, Sink sink, String part, Layout layout, long lastPeriod) {
    Scope scope = new Scope(cluster, source, table, layout, lastPeriod);
    return new Copier(
        cluster, source, scope::leaving, sink, checkpoint(part, layout), job.rowsPerSecond());
  }

  @Override
  public Steps drop(Layout layout) {
    Shape shape = table.shape();
    long last = lastPeriod(notes.read(ALL).keySet());
    Source source =
        new Source(shape.schema(), shape.partition(), table.templates(), List.of(), List.of());
    Steps rows = drop(source, ROWS, layout, last);
    return companion == null
        ? rows
        : Steps.inTurn(rows, drop(companion.marks(), MARKS, layout, last));
  }

  private Steps drop(Source source, String part, Layout layout, long lastPeriod) {
    Partitions unused = new Scope(cluster, source, table, layout, lastPeriod).unused();
    return Steps.finishing(new Dropper(source, unused, layout), checkpoint(part, layout)::clear);
  }

  private Checkpoint checkpoint(String part, Layout layout) {
    return new Checkpoint(Optional.of(notes), part + layout.requireMove().fence());
  }

  /** The last period that any instance can have written to. */
  private long lastPeriod(Set<String> declared) {
    long ahead =
        LongStream.concat(
                LongStream.of(table.timeline().maxAhead().toMillis()),
                Notes.numbers(declared, Notes.MAX_AHEAD))
            .max()
            .orElseThrow();
    return table.timeline().periodIn(table.layout().terms().skew().plusMillis(ahead));
  }

  /** Whether a row without cells may have a TTL that is not that of this instance's retention. */
  private boolean hidesTtls(TableSchema schema, Set<String> declared) {
    long retention = table.timeline().retention().map(Duration::toMillis).orElse(0L);
    return table.layout().terms().adopted()
        || declared.contains(Notes.HIDDEN_TTL)
        || (retention == 0 && schema.defaultTtl() > 0)
        || Notes.numbers(declared, Notes.RETENTION).anyMatch(other -> other != retention);
  }

  private final class NewRanges implements Destination {
    private final Layout layout;
    private final Move move;
    private final boolean hidesTtls;

    NewRanges(Layout layout, boolean hidesTtls) {
      this.layout = layout;
      this.move = layout.requireMove();
      this.hidesTtls = hidesTtls;
    }

    @Override
    public long admit(Partition from, Key key, long period, List<ByteBuffer> clustering) {
      if (!from.isIn(table, period)) {
        throw new Refusal(
            table.name(), "some row is not in the period that its time gives. Move or delete it.");
      }
      // A row that reads do not see, left by a failed write long ago, must not come back.
      BucketRange old = layout.rules().at(key, period);
      return old.contains(from.bucket(table.shape())) ? Long.MAX_VALUE : 0;
    }

    @Override
    public Blank blank(List<ByteBuffer> clustering) {
      if (job.noTtls()) {
        return new Blank(move.fence(), Long.MAX_VALUE);
      } else if (hidesTtls) {
        throw Refusal.ofHiddenTtl(table.name());
      }
      return new Blank(move.fence(), table.timeline().keptMillis(clustering));
    }

    @Override
    public CompletableFuture<Void> write(List<Mutation> copies, Call call) {
      long latest = Clocks.SYSTEM.micros() + layout.terms().skewMicros();
      if (copies.stream().anyMatch(copy -> copy.timestamp(0) > latest)) {
        throw new Refusal(
            table.name(),
            "some row has a write timestamp in the future, which may hide later writes. Resize once it has passed.");
      }
      List<Mutation> writes =
          companion == null ? copies : copies.stream().map(companion::accompany).toList();
      return Writer.writeTo(move.target(), writes, call);
    }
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
