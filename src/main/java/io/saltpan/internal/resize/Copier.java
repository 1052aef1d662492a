package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.PartitionRows;
import io.saltpan.internal.read.Found;
import io.saltpan.internal.read.Room;
import io.saltpan.internal.read.Selection;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Copies partitions to a sink in bounded memory.
 *
 * <p>A step reads and writes the first page of many partitions, or a further page of one. The
 * partition at the head of the queue is the checkpoint.
 */
public final class Copier implements Steps {
  private static final int MAX_PARTITIONS_PER_STEP = 128;
  private static final int MIN_PAGE = 4;
  private static final long CHECKPOINT_NANOS = Duration.ofMillis(500).toNanos();

  /**
   * A partition that is not finished.
   *
   * @param from the first clustering value that its query starts at, when resumed
   * @param reached the first clustering value of the last row copied
   */
  private record Open(
      Partition partition,
      @Nullable ByteBuffer from,
      @Nullable ByteBuffer pagingState,
      @Nullable ByteBuffer reached) {}

  /** What one step did. */
  private record Done(List<Open> unfinished, int rows, long bytes) {}

  private final Cluster cluster;
  private final Source source;
  private final Sink sink;
  private final Checkpoint checkpoint;
  private final Partitions partitions;
  private final Optional<Checkpoint.Place> resumed;
  private final int maxRows;
  private final Room room = new Room();
  private final List<Open> queue = new ArrayList<>();
  private long rows;
  private long savedAt = System.nanoTime();

  /** Goes on from the checkpoint, if there is one. Blocks. */
  Copier(
      Cluster cluster,
      Source source,
      Function<@Nullable Partition, Partitions> partitionsFrom,
      Sink sink,
      Checkpoint checkpoint,
      int rowsPerSecond) {
    this.cluster = cluster;
    this.source = source;
    this.sink = sink;
    this.checkpoint = checkpoint;
    this.resumed = checkpoint.read(source.partition().size());
    this.partitions = partitionsFrom.apply(resumed.map(Checkpoint.Place::partition).orElse(null));
    this.rows = resumed.map(Checkpoint.Place::rows).orElse(0L);
    this.maxRows = Math.min(rowsPerSecond, Selection.maxPage(source.schema()));
  }

  /** Copies a whole table, and clears the checkpoint at the end. Blocks. */
  public static Steps ofAll(
      Cluster cluster, Source source, Sink sink, Checkpoint checkpoint, int rowsPerSecond) {
    Copier copier =
        new Copier(
            cluster,
            source,
            start -> new Partitions.Scanned(cluster, source, partition -> true, start),
            sink,
            checkpoint,
            rowsPerSecond);
    return Steps.finishing(copier, checkpoint::clear);
  }

  @Override
  public Optional<Duration> step() {
    if (queue.isEmpty()) {
      if (!partitions.hasNext()) {
        return Optional.empty();
      }
      partitions.next().forEach(partition -> queue.add(open(partition)));
      return Steps.goOnIf(true);
    }
    if (System.nanoTime() - savedAt > CHECKPOINT_NANOS) {
      checkpoint.write(
          new Checkpoint.Place(rows, queue.get(0).partition(), queue.get(0).reached()));
      savedAt = System.nanoTime();
    }
    int budget = Math.max(1, Math.min(room.rows() / 2, maxRows));
    int most = Math.max(1, Math.min(MAX_PARTITIONS_PER_STEP, budget / MIN_PAGE));
    List<Open> taken =
        queue.subList(0, queue.get(0).pagingState() != null ? 1 : Math.min(most, queue.size()));
    Done done = cluster.call(call -> copy(taken, budget / taken.size(), call));
    taken.clear();
    queue.addAll(0, done.unfinished());
    rows += done.rows();
    room.saw(done.rows(), done.bytes());
    return Steps.goOnIf(true);
  }

  private Open open(Partition partition) {
    ByteBuffer from =
        resumed
            .filter(place -> place.partition().equals(partition))
            .map(p -> p.from())
            .orElse(null);
    return new Open(partition, from, null, from);
  }

  private CompletableFuture<Done> copy(List<Open> taken, int pageSize, Call call) {
    List<Request> reads = new ArrayList<>();
    for (Open open : taken) {
      reads.add(
          new Request.Read(
              0, source.rowsOf(open.partition(), open.from()), pageSize, open.pagingState()));
    }
    long readAt = System.nanoTime();
    return call.send(reads).thenCompose(answers -> write(taken, answers, readAt, call));
  }

  private CompletableFuture<Done> write(
      List<Open> taken, List<AsyncResultSet> answers, long readAt, Call call) {
    int elapsed = (int) Duration.ofNanos(System.nanoTime() - readAt).toSeconds();
    List<PartitionRows> pages = new ArrayList<>();
    List<Open> unfinished = new ArrayList<>();
    int count = 0;
    long bytes = 0;
    for (int i = 0; i < taken.size(); i++) {
      Open open = taken.get(i);
      ByteBuffer reached = open.reached();
      pages.add(PartitionRows.of(open.partition(), answers.get(i)));
      for (Row row : pages.get(i).rows()) {
        reached =
            source.schema().clustering().isEmpty() ? null : row.getBytesUnsafe(row.size() - 1);
        bytes += Found.bytes(row);
        count++;
      }
      if (answers.get(i).hasMorePages()) {
        ByteBuffer pagingState = answers.get(i).getExecutionInfo().getPagingState();
        unfinished.add(new Open(open.partition(), open.from(), pagingState, reached));
      }
    }
    Done done = new Done(unfinished, count, bytes);
    return sink.write(pages, elapsed, call).thenApply(unused -> done);
  }

  @Override
  public String phase() {
    return "copying";
  }

  @Override
  public long rows() {
    return rows;
  }
}
