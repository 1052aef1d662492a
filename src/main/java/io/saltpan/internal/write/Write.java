package io.saltpan.internal.write;

import io.saltpan.CallOptions;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A change to one key in one period, in raw values. The layout decides its buckets.
 *
 * @param ownTimestamp in microseconds, or {@link #NO_TIMESTAMP} to take that of its operation
 * @param sideWrites gives, for a partition, the statements for a side table that go with it. They
 *     share its batch of one partition, so a replica gets all of them or none.
 */
public record Write(
    Table table,
    Key key,
    long period,
    Change change,
    long ownTimestamp,
    @Nullable Function<Partition, List<LazyStatement.WithValues>> sideWrites) {
  public static final long NO_TIMESTAMP = Long.MIN_VALUE;

  public Write(Table table, Key key, long period, Change change) {
    this(table, key, period, change, NO_TIMESTAMP, null);
  }

  /**
   * The put of a row, unless it is already past the retention. Refuses one that reads would not
   * find.
   *
   * @param row the values of the primary key, and then those of {@code columns}
   */
  public static Optional<Write> put(
      WrittenColumns columns, @Nullable ByteBuffer[] row, CallOptions options) {
    Table table = columns.table();
    List<Column> keyColumns = table.structure().primaryKey();
    List<ByteBuffer> primaryKey = new ArrayList<>(keyColumns.size());
    for (int i = 0; i < keyColumns.size(); i++) {
      ByteBuffer value = row[i];
      if (value == null || Unset.is(value)) {
        throw Codecs.nullKey(table.name(), keyColumns.get(i));
      }
      primaryKey.add(value);
    }
    List<ByteBuffer> clustering = table.clustering(primaryKey);
    Lifetime lifetime = Lifetime.of(options, table.timeline().admit(clustering));
    if (lifetime.isOver(table.timeline())) {
      return Optional.empty();
    }
    List<@Nullable ByteBuffer> values = Arrays.asList(row).subList(keyColumns.size(), row.length);
    if (options.nullsUnset().orElse(false)) {
      values.replaceAll(value -> value == null ? Unset.VALUE : value);
    }
    Key key = table.key(primaryKey);
    long period = table.timeline().periodOf(clustering);
    table.checkPlace(key, period, clustering, lifetime.endsBy());
    Change put = new Change.Put(Slice.of(clustering), columns, values, lifetime);
    return Optional.of(new Write(table, key, period, put));
  }

  /** The update of the row with this encoded primary key, unless that is past the retention. */
  public static Optional<Write> update(
      Table table, List<ByteBuffer> primaryKey, List<Assignment> assignments, CallOptions options) {
    checkUpdate(table, assignments);
    List<Column> columns = new ArrayList<>();
    List<@Nullable ByteBuffer> row = new ArrayList<>(primaryKey);
    List<Assignment> elements = new ArrayList<>();
    for (Assignment each : AssignmentMerger.merge(table, assignments)) {
      if (each.verb() == Assignment.Verb.SET) {
        columns.add(each.column());
        row.add(each.value());
      } else {
        elements.add(each);
      }
    }
    return put(
            new WrittenColumns(table, columns),
            row.toArray(ByteBuffer[]::new),
            options.withNullsUnset(false))
        .map(write -> write.extended(elements, null));
  }

  private static void checkUpdate(Table table, List<Assignment> assignments) {
    if (table.isRandom()) {
      throw table.refuse(
          "with random buckets, an update would not find the row's bucket. Delete the row and put it, or use buckets(column, count).");
    } else if (assignments.isEmpty()) {
      throw table.refuse("the update changes nothing. Add set(…), add(…) or remove(…).");
    }
  }

  /** This put, to be made only if its row meets a condition. */
  public Write onlyIf(Condition condition) {
    return extended(((Change.Put) change).elements(), condition);
  }

  private Write extended(List<Assignment> elements, @Nullable Condition condition) {
    Change.Put put = (Change.Put) change;
    return with(
        new Change.Put(
            put.rows(), put.columns(), put.values(), put.lifetime(), elements, condition));
  }

  /** The delete of the row with this encoded primary key. */
  public static Write delete(Table table, List<ByteBuffer> primaryKey) {
    List<ByteBuffer> clustering = table.clustering(primaryKey);
    Change delete = new Change.Delete(Slice.of(clustering));
    return new Write(table, table.key(primaryKey), table.timeline().periodOf(clustering), delete);
  }

  public Slice rows() {
    return change.rows();
  }

  /** Whether it may concern more than one row. */
  public boolean isRange() {
    return rows().fixed().size() < table.structure().clustering().size();
  }

  long timestampOr(long operationTimestamp) {
    return ownTimestamp == NO_TIMESTAMP ? operationTimestamp : ownTimestamp;
  }

  public Write at(long timestamp) {
    return new Write(table, key, period, change, timestamp, sideWrites);
  }

  public Write with(Change other) {
    return new Write(table, key, period, other, ownTimestamp, sideWrites);
  }

  public Write withSideWrites(Function<Partition, List<LazyStatement.WithValues>> statements) {
    return new Write(table, key, period, change, ownTimestamp, statements);
  }

  /** The bytes of the values that it sends. */
  public long bytes() {
    return Change.bytesOf(key.values()) + change.bytes();
  }
}
