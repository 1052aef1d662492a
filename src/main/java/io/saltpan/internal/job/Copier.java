package io.saltpan.internal.job;

import io.saltpan.internal.job.CopyBatchReader.Unfinished;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.RowAllowance;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.ScanRowLimit;
import io.saltpan.internal.scan.TombstoneLimitException;
import io.saltpan.internal.scan.UnreadRows;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads partitions and passes their rows to a {@link CopySink}, in bounded memory.
 *
 * <p>A step either lists some partitions into a queue, or reads a batch of their rows and writes
 * it. The checkpoint is the position in the partition at the head of the queue.
 */
public final class Copier implements JobSteps {
  private static final long CHECKPOINT_NANOS = Duration.ofMillis(500).toNanos();

  /**
   * Rows that were read longer ago are read again. This age plus the write's deadline is below the
   * least gc_grace_seconds that a resize accepts, so the tombstone of a row deleted since its read
   * is still there when the copy arrives.
   */
  private static final Duration MAX_AGE = JobClient.DEADLINE.dividedBy(2);

  private final JobClient client;
  private final CopySource source;
  private final CopySink sink;
  private final Checkpoint checkpoint;
  private final PartitionFeed partitions;
  private final Optional<Checkpoint.Place> resumed;
  private final int maxRows;
  private final int maxInFlight;
  private final RowAllowance allowance = new RowAllowance();
  private List<Unfinished> queue = List.of();
  private int usualRows = 1;
  private long rows;
  private long savedAt = System.nanoTime();

  /** Goes on from the checkpoint, if there is one. Blocks. */
  public Copier(
      JobClient client,
      CopySource source,
      Function<@Nullable Partition, PartitionFeed> partitionsFrom,
      CopySink sink,
      Checkpoint checkpoint,
      int rowsPerSecond) {
    this.client = client;
    this.source = source;
    this.sink = sink;
    this.checkpoint = checkpoint;
    this.resumed = checkpoint.read(source.partition().size());
    this.partitions = partitionsFrom.apply(resumed.map(Checkpoint.Place::partition).orElse(null));
    this.rows = resumed.map(Checkpoint.Place::rows).orElse(0L);
    this.maxRows = Math.min(rowsPerSecond, FetchSize.maxPage(source.schema()));
    this.maxInFlight = ScanRowLimit.max(source.schema());
  }

  /** Copies a whole table, and clears the checkpoint at the end. Blocks. */
  public static JobSteps ofAll(
      JobClient client,
      CopySource source,
      CopySink sink,
      Checkpoint checkpoint,
      int rowsPerSecond) {
    Function<@Nullable Partition, PartitionFeed> all =
        start -> PartitionFeed.scanner(client, source).scan(any -> true, start, null);
    Copier copier = new Copier(client, source, all, sink, checkpoint, rowsPerSecond);
    return JobSteps.finishing(copier, checkpoint::clear);
  }

  @Override
  public Optional<Duration> step() {
    if (queue.isEmpty() && !partitions.hasNext()) {
      return Optional.empty();
    }
    try {
      if (queue.isEmpty()) {
        queue = partitions.next().stream().map(this::open).toList();
      } else {
        saveCheckpointIfDue();
        copyBatch();
      }
    } catch (TombstoneLimitException e) {
      throw new CopyRefusedException(e);
    }
    return JobSteps.goOnIf(true);
  }

  private Unfinished open(Partition partition) {
    Optional<Checkpoint.Place> place = resumed.filter(p -> p.partition().equals(partition));
    return new Unfinished(source.open(partition, place.map(p -> p.from()).orElse(null)), 0);
  }

  private void saveCheckpointIfDue() {
    if (System.nanoTime() - savedAt > CHECKPOINT_NANOS) {
      UnreadRows head = queue.get(0).rows();
      checkpoint.write(new Checkpoint.Place(rows, head.partition(), head.reached()));
      savedAt = System.nanoTime();
    }
  }

  private void copyBatch() {
    int batchRows = Math.max(1, Math.min(allowance.rows() / 2, maxRows));
    CopyBatchReader batch = new CopyBatchReader(queue, usualRows, batchRows, maxInFlight);
    try {
      do {
        client.call(batch::readMore);
      } while (batch.wantsMore());
      if (batch.rows() > 0) {
        sink.check();
        client.call(call -> write(batch, call));
      }
    } catch (RuntimeException e) {
      // If wide rows caused a timeout, a batch of the same size would fail again.
      allowance.shrinkToOneRow();
      throw e;
    }
    queue = batch.remaining();
    usualRows = batch.usualRows();
    rows += batch.rows();
    allowance.recordSizes(batch.rows(), batch.bytes());
  }

  private CompletableFuture<Void> write(CopyBatchReader batch, Call call) {
    Duration age = batch.age();
    if (age.compareTo(MAX_AGE) > 0) {
      throw call.late("a batch of rows fresh enough to copy");
    }
    return sink.write(batch.pages(), (int) age.toSeconds(), call);
  }

  @Override
  public long rows() {
    return rows;
  }
}
