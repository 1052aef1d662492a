package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.read.Found;
import io.saltpan.internal.read.Room;
import io.saltpan.internal.read.Selection;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.write.Mutation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Copies partitions in bounded memory, keeping each cell's write time and remaining TTL, so that a
 * copy never wins over a later write.
 *
 * <p>A step reads and writes the first page of many partitions, or a further page of one. The
 * partition at the head of the queue is the checkpoint.
 */
final class Copier implements Steps {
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
  private final Table target;
  private final Destination destination;
  private final Checkpoint checkpoint;
  private final Cells cells;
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
      Table target,
      Function<@Nullable Partition, Partitions> partitionsFrom,
      Destination destination,
      Checkpoint checkpoint,
      int rowsPerSecond) {
    this.cluster = cluster;
    this.source = source;
    this.target = target;
    this.destination = destination;
    this.checkpoint = checkpoint;
    this.cells = new Cells(source, target);
    this.resumed = checkpoint.read(source.partition().size());
    this.partitions = partitionsFrom.apply(resumed.map(Checkpoint.Place::partition).orElse(null));
    this.rows = resumed.map(Checkpoint.Place::rows).orElse(0L);
    this.maxRows = Math.min(rowsPerSecond, Selection.maxPage(source.schema()));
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
    List<Mutation> copies = new ArrayList<>();
    List<Open> unfinished = new ArrayList<>();
    int count = 0;
    long bytes = 0;
    for (int i = 0; i < taken.size(); i++) {
      Open open = taken.get(i);
      ByteBuffer reached = open.reached();
      for (Row row : answers.get(i).currentPage()) {
        addCopies(open.partition(), row, elapsed, copies);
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
    return destination.write(copies, call).thenApply(unused -> done);
  }

  private void addCopies(Partition from, Row row, int elapsed, List<Mutation> copies) {
    List<ByteBuffer> primaryKey = Partition.of(row, target.shape().primaryKey().size()).values();
    int keySize = target.shape().key().size();
    Key key = new Key(primaryKey.subList(0, keySize));
    List<ByteBuffer> clustering = primaryKey.subList(keySize, primaryKey.size());
    long period = target.timeline().periodOf(clustering);
    long keptMillis = destination.admit(from, key, period, clustering);
    List<Cells.Group> groups = keptMillis > 0 ? cells.of(row) : List.of();
    if (keptMillis > 0 && groups.isEmpty()) {
      Destination.Blank blank = destination.blank(clustering);
      keptMillis = Math.min(keptMillis, blank.keptMillis());
      groups = List.of(new Cells.Group(blank.timestamp(), 0, cells.blank(), false));
    }
    for (int i = 0; keptMillis > 0 && i < groups.size(); i++) {
      Cells.Group group = groups.get(i);
      int ttl = group.ttl() == 0 ? 0 : Math.max(1, group.ttl() - elapsed);
      if (keptMillis != Long.MAX_VALUE) {
        int kept = (int) Math.min(Integer.MAX_VALUE, (keptMillis + 999) / 1000);
        ttl = ttl == 0 ? kept : Math.min(ttl, kept);
      }
      Mutation.Put put =
          new Mutation.Put(target, key, period, Slice.of(clustering), group.values(), ttl);
      copies.add(new Mutation.Copy(put, group.timestamp(), group.adds()));
    }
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
