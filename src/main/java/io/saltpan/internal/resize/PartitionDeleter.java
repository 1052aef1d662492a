package io.saltpan.internal.resize;

import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.TombstoneLimitException;
import io.saltpan.internal.schema.KeyStructure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Deletes partitions, with one tombstone each. */
final class PartitionDeleter implements JobSteps {
  private final JobClient client;
  private final KeyStructure structure;
  private final CopySource source;
  private final PartitionFeed partitions;
  private final long timestamp;
  private final boolean cancelled;
  private List<Partition> page = List.of();

  /** {@code cancelled} says whether the partitions are those that a cancelled resize leaves. */
  PartitionDeleter(
      JobClient client,
      KeyStructure structure,
      CopySource source,
      PartitionFeed partitions,
      long timestamp,
      boolean cancelled) {
    this.client = client;
    this.structure = structure;
    this.source = source;
    this.partitions = partitions;
    this.timestamp = timestamp;
    this.cancelled = cancelled;
  }

  @Override
  public Optional<Duration> step() {
    if (page.isEmpty() && partitions.hasNext()) {
      page = nextPage();
    }

    String cql =
        "DELETE FROM " + source.schema().name().cql() + " WHERE " + structure.partitionCql();
    LazyStatement delete = source.statements().of(cql);
    List<Request> deletes = new ArrayList<>();
    for (Partition partition : page) {
      int bucket = (int) partition.bucket(structure);
      deletes.add(
          new Request.WriteStatements(bucket, List.of(delete.bind(partition.values())), timestamp));
    }
    client.call(call -> call.send(deletes));
    page = List.of();
    return JobSteps.goOnIf(partitions.hasNext());
  }

  /**
   * Skips unreadable partitions of a cancelled resize: such a partition usually caused the
   * cancellation, and is in the old range, which stays. After a switch it has to be deleted, so the
   * error is thrown.
   */
  private List<Partition> nextPage() {
    try {
      return partitions.next();
    } catch (TombstoneLimitException e) {
      if (!cancelled) {
        throw e;
      }
      partitions.skipUnreadable();
      return List.of();
    }
  }
}
