package io.saltpan.internal.inspect;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Counts one key's rows, bytes and misplaced rows in each partition, for an inspection. */
final class RowCounts {

  /** How long a partition is taken to grow when nothing bounds it. */
  private static final Duration UNBOUNDED_GROWTH = Duration.ofDays(365);

  /** Rows from a shorter time than this may be a burst, and say little of the rate. */
  private static final long MIN_SPAN_FOR_RATE_MILLIS = Duration.ofMinutes(1).toMillis();

  /** The counts of one partition. */
  static final class Count {
    long rows;
    long bytes;
    long misplaced;
  }

  /** In the order met, so the newest period comes first. */
  final Map<Partition, Count> partitions = new LinkedHashMap<>();

  private final Table table;
  private final KeyStructure structure;
  private final Key key;
  private long rows;
  private long newestPeriod;
  private long earliest = Long.MAX_VALUE;
  private long latest = Long.MIN_VALUE;

  RowCounts(Table table, Key key, long defaultPeriod) {
    this.table = table;
    this.structure = table.structure();
    this.key = key;
    this.newestPeriod = defaultPeriod;
  }

  /** What {@link #add} needs of a row. */
  static SelectedColumns selection(Table table) {
    KeyStructure structure = table.structure();
    List<Column> keys = KeyStructure.concat(structure.clustering(), structure.partition());
    return new SelectedColumns(table, KeyStructure.concat(keys, structure.schema().regular()));
  }

  void add(Row row, Layout layout) {
    int columns = structure.clustering().size();
    List<ByteBuffer> keys = Partition.of(row, columns + structure.partition().size()).values();
    List<ByteBuffer> clustering = keys.subList(0, columns);
    Partition partition = new Partition(keys.subList(columns, keys.size()));
    long period = table.timeline().periodOf(clustering);
    BucketRange range = layout.read(key, period);
    long bucket = partition.bucket(structure);
    boolean inPlace =
        table.isInPeriod(partition, period)
            && (table.decides(columns)
                ? table.bucketFor(range, key, clustering) == bucket
                : range.contains(bucket));

    Count count = partitions.computeIfAbsent(partition, unused -> new Count());
    count.rows++;
    count.misplaced += inPlace ? 0 : 1;
    for (int i = 0; i < row.size(); i++) {
      ByteBuffer value = i >= columns && i < keys.size() ? null : row.getBytesUnsafe(i);
      count.bytes += value == null ? 0 : value.remaining();
    }
    if (inPlace) {
      newestPeriod = earliest > latest ? period : Math.max(newestPeriod, period);
      if (table.timeline().hasTimes()) {
        long millis = table.timeline().timeOf(clustering);
        earliest = Math.min(earliest, millis);
        latest = Math.max(latest, millis);
      }
    }
    rows++;
  }

  long rows() {
    return rows;
  }

  long newestPeriod() {
    return newestPeriod;
  }

  /** How many periods have rows. */
  long periods() {
    return structure.period().isEmpty()
        ? 1
        : partitions.keySet().stream().map(each -> each.label(structure)).distinct().count();
  }

  /** The period of the oldest row that is in place, if there is one. */
  long oldestPeriod() {
    return earliest > latest ? newestPeriod : table.timeline().periodAt(earliest);
  }

  long largestPartition() {
    return partitions.values().stream().mapToLong(count -> count.bytes).max().orElse(0);
  }

  /** The bytes that one of {@code buckets} partitions will reach, at the rate of the rows seen. */
  long expectedPartition(int buckets) {
    if (latest < earliest || latest - earliest < MIN_SPAN_FOR_RATE_MILLIS) {
      return 0;
    }
    Timeline timeline = table.timeline();
    int ttl = structure.schema().defaultTtl();
    Duration growth =
        timeline.retention().orElse(ttl > 0 ? Duration.ofSeconds(ttl) : UNBOUNDED_GROWTH);
    if (structure.period().isPresent()) {
      Duration width =
          Duration.between(timeline.startOf(newestPeriod), timeline.startOf(newestPeriod + 1));
      growth = width.compareTo(growth) < 0 ? width : growth;
    }
    double bytes = partitions.values().stream().mapToLong(count -> count.bytes).sum();
    return (long) (bytes / (latest - earliest) * growth.toMillis() / buckets);
  }
}
