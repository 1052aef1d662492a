package io.saltpan.internal.write;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Places writes in buckets and groups them into requests. It does no I/O. */
public final class WritePlanner {
  /** Timestamps reserved for a write of a non-frozen list: see {@link Request.WriteStatements}. */
  static final int LIST_ATTEMPTS = 8;

  /** The server sets no limit on a one-partition batch; past these sizes it only stalls others. */
  private static final int BATCH_ROWS = 100;

  private static final int BATCH_BYTES = 128 * 1024;

  /** A write in one of its buckets. */
  public record PlacedWrite(Write write, int bucket) {}

  private record TargetPartition(Table table, Key key, long period, int bucket) {}

  private WritePlanner() {}

  /** Adds a write in each bucket of a range that it concerns. */
  public static void place(Write write, BucketRange range, List<PlacedWrite> placed) {
    Table table = write.table();
    List<ByteBuffer> fixed = write.rows().fixed();
    if (write.change().deletes()) {
      for (int bucket : table.bucketsWith(range, write.key(), fixed)) {
        placed.add(new PlacedWrite(write, bucket));
      }
    } else {
      placed.add(new PlacedWrite(write, table.bucketFor(range, write.key(), fixed)));
    }
  }

  /**
   * One logged batch, or else unlogged ones of one partition each.
   *
   * @param given whether the caller chose the timestamp
   */
  static List<Request> requests(
      List<PlacedWrite> placed, boolean logged, long timestamp, boolean given) {
    List<Request> requests = new ArrayList<>();
    for (List<PlacedWrite> batch : logged ? List.of(placed) : byPartition(placed)) {
      requests.add(request(batch, logged, timestamp, given));
    }
    return requests;
  }

  /** The request for a write that its caller made alone. A put may be combined with others. */
  static Request single(PlacedWrite placed, long timestamp, boolean given) {
    Write write = placed.write();
    if (!(write.change() instanceof Change.Put put) || put.addsToList()) {
      return request(List.of(placed), false, timestamp, given);
    }
    Table table = write.table();
    List<ByteBuffer> partition = table.partition(write.key(), write.period(), placed.bucket());
    List<LazyStatement.WithValues> statements = statementsOf(write, partition);
    long bytes = 0;
    for (LazyStatement.WithValues statement : statements) {
      bytes += Change.bytesOf(statement.values());
    }
    // A put with side writes has a timestamp of its own, which all of its statements carry.
    Request.Combinable combinable =
        new Request.Combinable(
            partition,
            bytes,
            write.ownTimestamp() == Write.NO_TIMESTAMP
                ? () -> put.statements(table, partition, timestamp)
                : () -> statements);
    return new Request.WriteStatements(
        List.of(placed.bucket()),
        statements,
        false,
        timestamp,
        Request.WriteStatements.IDEMPOTENT,
        combinable);
  }

  /** The request for a put that has a {@link Condition}. */
  static Request conditional(PlacedWrite placed) {
    Write write = placed.write();
    List<ByteBuffer> partition =
        write.table().partition(write.key(), write.period(), placed.bucket());
    return new Request.Conditional(List.of(placed.bucket()), statementsOf(write, partition));
  }

  private static List<LazyStatement.WithValues> statementsOf(
      Write write, List<ByteBuffer> partition) {
    List<LazyStatement.WithValues> own =
        write.change().statements(write.table(), partition, write.ownTimestamp());
    return write.sideWrites() == null
        ? own
        : KeyStructure.concat(own, write.sideWrites().apply(new Partition(partition)));
  }

  private static List<List<PlacedWrite>> byPartition(List<PlacedWrite> all) {
    if (all.size() == 1) {
      return List.of(all);
    }
    Map<TargetPartition, List<PlacedWrite>> partitions = new LinkedHashMap<>();
    for (PlacedWrite placed : all) {
      Write write = placed.write();
      TargetPartition partition =
          new TargetPartition(write.table(), write.key(), write.period(), placed.bucket());
      partitions.computeIfAbsent(partition, unused -> new ArrayList<>()).add(placed);
    }
    List<List<PlacedWrite>> batches = new ArrayList<>();
    partitions.values().forEach(partition -> splitIntoBatches(partition, batches));
    return batches;
  }

  private static void splitIntoBatches(
      List<PlacedWrite> partition, List<List<PlacedWrite>> batches) {
    int start = 0;
    long bytes = 0;
    for (int i = 0; i < partition.size(); i++) {
      long size = partition.get(i).write().bytes();
      if (i - start == BATCH_ROWS || (i > start && bytes + size > BATCH_BYTES)) {
        batches.add(partition.subList(start, i));
        start = i;
        bytes = 0;
      }
      bytes += size;
    }
    batches.add(partition.subList(start, partition.size()));
  }

  /**
   * A write of a list takes a later timestamp on each attempt, to replace the last attempt's
   * elements. With a fixed timestamp it cannot, so it is sent only once, and under a caller's
   * timestamp first removes what an earlier call added.
   */
  private static Request request(
      List<PlacedWrite> batch, boolean logged, long timestamp, boolean given) {
    List<LazyStatement.WithValues> statements = new ArrayList<>(batch.size());
    List<Integer> buckets = new ArrayList<>(1);
    boolean lists = false;
    boolean fixed = given;
    for (PlacedWrite placed : batch) {
      Write write = placed.write();
      Table table = write.table();
      List<ByteBuffer> partition = table.partition(write.key(), write.period(), placed.bucket());
      if (write.change() instanceof Change.Put put && put.addsToList()) {
        lists = true;
        fixed |= write.ownTimestamp() != Write.NO_TIMESTAMP;
        if (given && write.ownTimestamp() == Write.NO_TIMESTAMP) {
          statements.add(put.undoLists(table, partition));
        }
      }
      statements.addAll(statementsOf(write, partition));
      if (logged || buckets.isEmpty()) {
        buckets.add(placed.bucket());
      }
    }
    int ownedMicros = !lists ? Request.WriteStatements.IDEMPOTENT : fixed ? 1 : LIST_ATTEMPTS;
    return new Request.WriteStatements(buckets, statements, logged, timestamp, ownedMicros, null);
  }
}
