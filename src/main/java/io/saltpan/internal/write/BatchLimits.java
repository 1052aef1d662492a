package io.saltpan.internal.write;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Refuses a logged batch of over about 40 KiB, a margin below the server's default of 50 KiB. */
public final class BatchLimits {
  public static final int MAX_CHANGES = 100;
  private static final int MAX_BYTES = 40 * 1024;

  /** What the server counts besides values: timestamps, expiry, and an element's name. */
  private static final int ROW_OVERHEAD = 64;

  private static final int CELL_OVERHEAD = 20;
  private static final int ELEMENT_OVERHEAD = 36;

  private BatchLimits() {}

  /** Whether a batch could pass the limit while a resize writes its rows to two ranges. */
  static boolean isOverHalf(List<PlacedWrite> batch) {
    Set<Write> counted = Collections.newSetFromMap(new IdentityHashMap<>());
    return batch.stream()
            .filter(placed -> counted.add(placed.write()))
            .mapToLong(BatchLimits::estimateBytes)
            .sum()
        > MAX_BYTES / 2;
  }

  static void check(List<PlacedWrite> batch, List<Table> in) {
    long bytes = batch.stream().mapToLong(BatchLimits::estimateBytes).sum();
    if (bytes > MAX_BYTES) {
      String tables =
          in.stream()
              .map(table -> table.name().toString())
              .distinct()
              .sorted()
              .collect(Collectors.joining(", "));
      throw new IllegalArgumentException(
          "%s: the batch takes about %,d bytes, and the limit is %,d. Split it, or use putAll where rows need not succeed together."
              .formatted(tables, bytes, MAX_BYTES));
    }
  }

  private static long estimateBytes(PlacedWrite placed) {
    Write write = placed.write();
    long bytes = ROW_OVERHEAD + write.bytes();
    if (write.sideWrites() != null) {
      Partition partition =
          new Partition(write.table().partition(write.key(), write.period(), placed.bucket()));
      for (LazyStatement.WithValues sideWrite : write.sideWrites().apply(partition)) {
        bytes += ROW_OVERHEAD + CELL_OVERHEAD + Change.bytesOf(sideWrite.values());
      }
    }
    if (write.change() instanceof Change.Put put) {
      for (Assignment each : put.elements()) {
        bytes += CELL_OVERHEAD + (long) Change.elementsIn(each.value()) * ELEMENT_OVERHEAD;
      }
      List<Column> columns = put.columns().list();
      for (int i = 0; i < columns.size(); i++) {
        Column column = columns.get(i);
        DataType type = column.type();
        long elements = 0;
        if (type instanceof UserDefinedType udt) {
          elements = udt.getFieldTypes().size();
        } else if (type instanceof ListType) {
          // Under a caller's timestamp, each may come with a tombstone for its earlier copy.
          elements = 2L * Change.elementsIn(put.values().get(i));
        } else if (type instanceof SetType || type instanceof MapType) {
          elements = Change.elementsIn(put.values().get(i));
        }
        bytes += CELL_OVERHEAD + (column.isFrozen() ? 0 : elements * ELEMENT_OVERHEAD);
      }
    }
    return bytes;
  }
}
