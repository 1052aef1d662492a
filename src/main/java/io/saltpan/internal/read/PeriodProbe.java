package io.saltpan.internal.read;

import static java.util.stream.Collectors.groupingBy;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One request that asks in which of many periods a bucket has rows, by an {@code IN} on the period
 * column. It selects only that column, of one row in each partition, so its answer is small however
 * wide the rows are, and it needs no {@code ORDER BY} in a reversed scan.
 *
 * <p>It lists the periods of one bucket, and not of several: a product of two lists could not be
 * kept to the partitions that one node has.
 *
 * @param readers those of one key, bucket and segment
 */
record PeriodProbe(List<PartitionReader> readers, Request.@Nullable Route route) {
  private static final DataType LABELS = DataTypes.listOf(DataTypes.BLOB);

  /** A probe lists this many times {@code bucketsPerRequest}, since empty partitions are cheap. */
  private static final int PERIODS_PER_GROUPED_BUCKET = 12;

  /** False where there are no periods, or a request may not list partitions. */
  static boolean isPossible(Table table, Call call) {
    return table.timeline().hasPeriods() && maxPeriods(call) > 1;
  }

  private static int maxPeriods(Call call) {
    long buckets = call.bucketsPerRequest();
    return buckets == 1
        ? 1
        : (int) Math.min(PERIODS_PER_GROUPED_BUCKET * buckets, call.valuesPerList());
  }

  /** Probes that together cover some readers. */
  static List<PeriodProbe> covering(List<PartitionReader> readers, Table table, Call call) {
    BucketGrouper grouper = BucketGrouper.of(table, call, maxPeriods(call));
    if (grouper == null) {
      return readers.stream().map(reader -> new PeriodProbe(List.of(reader), null)).toList();
    }
    return readers.stream().collect(groupingBy(reader -> reader.bucket)).values().stream()
        .flatMap(ofBucket -> grouper.group(ofBucket).stream())
        .map(group -> new PeriodProbe(group.readers(), group.route()))
        .toList();
  }

  Request request(Table table) {
    KeyStructure structure = table.structure();
    PartitionReader first = readers.get(0);
    List<@Nullable ByteBuffer> labels = new ArrayList<>(readers.size());
    readers.forEach(reader -> labels.add(labelOf(reader, table)));
    List<ByteBuffer> values = new ArrayList<>(first.partition);
    values.set(structure.key().size(), CompositeValues.join(LABELS, labels));
    values.addAll(first.segment.values());
    values.add(ByteBuffer.allocate(Integer.BYTES).putInt(0, readers.size()));
    return new Request.Select(
        List.of(first.bucket),
        table.statements().of(cql(structure, first.segment.conditions())).bind(values),
        readers.size(),
        null,
        readers.size(),
        route);
  }

  /** A page as large as the limit lets the server skip paging, and read the partitions together. */
  private static String cql(KeyStructure structure, String conditions) {
    Column period = structure.period().orElseThrow();
    String partitions =
        Column.join(
            structure.partition(), c -> c.cql() + (c.equals(period) ? " IN ?" : " = ?"), " AND ");
    return "SELECT %s FROM %s WHERE %s%s PER PARTITION LIMIT 1 LIMIT ?"
        .formatted(period.cql(), structure.name().cql(), partitions, conditions);
  }

  /** The readers that the answer to {@link #request} proves to have no rows. */
  List<PartitionReader> emptyIn(AsyncResultSet answer, Table table) {
    Set<@Nullable ByteBuffer> found = new HashSet<>();
    answer.currentPage().forEach(row -> found.add(row.getBytesUnsafe(0)));
    Set<ByteBuffer> asked =
        readers.stream().map(reader -> labelOf(reader, table)).collect(Collectors.toSet());
    // A short page proves nothing, and nor does a label that the server gives in another form.
    return answer.hasMorePages() || !asked.containsAll(found)
        ? List.of()
        : readers.stream().filter(reader -> !found.contains(labelOf(reader, table))).toList();
  }

  private static ByteBuffer labelOf(PartitionReader reader, Table table) {
    return new Partition(reader.partition).label(table.structure());
  }
}
