package io.saltpan.internal.write;

import io.saltpan.CallOptions;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Unset;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes mutations from what callers give, and refuses those that would lose or hide a row. */
public final class Mutations {
  private Mutations() {}

  /**
   * The put of a row's raw values, in the order of the table's columns.
   *
   * @return empty if the row is already past the retention
   */
  public static Optional<Mutation> put(
      Table table, @Nullable ByteBuffer[] row, CallOptions options) {
    List<Column> keyColumns = table.shape().primaryKey();
    List<ByteBuffer> primaryKey = new ArrayList<>(keyColumns.size());
    for (int i = 0; i < keyColumns.size(); i++) {
      ByteBuffer value = row[i];
      if (value == null || Unset.is(value)) {
        throw Codecs.nullKey(table.name(), keyColumns.get(i));
      }
      primaryKey.add(value);
    }
    List<ByteBuffer> clustering = table.clustering(primaryKey);
    long keptMillis = table.timeline().admit(clustering);
    if (keptMillis <= 0) {
      return Optional.empty();
    }
    List<@Nullable ByteBuffer> values = Arrays.asList(row).subList(keyColumns.size(), row.length);
    if (options.nullsUnset().orElse(false)) {
      values.replaceAll(value -> value == null ? Unset.VALUE : value);
    }
    Key key = table.key(primaryKey);
    long period = table.timeline().periodOf(clustering);
    table.checkPlace(key, period, clustering);
    Integer ttl = ttl(table, options, keptMillis);
    return Optional.of(new Mutation.Put(table, key, period, Slice.of(clustering), values, ttl));
  }

  /** The delete of the row with this encoded primary key. */
  public static Mutation delete(Table table, List<ByteBuffer> primaryKey) {
    List<ByteBuffer> clustering = table.clustering(primaryKey);
    return new Mutation.Delete(
        table, table.key(primaryKey), table.timeline().periodOf(clustering), Slice.of(clustering));
  }

  /** Refuses a TTL with which rows would live on where reads no longer look. */
  public static void checkTtl(Table table, CallOptions options) {
    Duration retention = table.timeline().retention().orElse(null);
    if (retention != null
        && options.ttl().filter(ttl -> ttl.isZero() || ttl.compareTo(retention) > 0).isPresent()) {
      throw table
          .name()
          .refuse("the TTL outlasts the retention of " + retention + ". Shorten it, or set none.");
    }
  }

  /**
   * Whether a put has a TTL that a copy could neither read from a cell nor get from the retention.
   */
  static boolean hidesTtl(Mutation mutation) {
    Mutation own = mutation instanceof Mutation.Copy copy ? copy.cells() : mutation;
    if (!(own instanceof Mutation.Put put) || put.ttl() == null || put.ttl() == 0) {
      return false;
    }
    List<Column> columns = put.table().shape().schema().regular();
    for (int i = 0; i < columns.size(); i++) {
      ByteBuffer value = put.values().get(i);
      if (value != null
          && !Unset.is(value)
          && (!columns.get(i).isOpenCollection() || Statements.elementsIn(value) > 0)) {
        return false;
      }
    }
    return put.ttl() * 1000L < put.table().timeline().keptMillis(put.rows().fixed());
  }

  private static @Nullable Integer ttl(Table table, CallOptions options, long keptMillis) {
    Integer asked = options.ttl().map(Mutations::seconds).orElse(null);
    if (table.timeline().retention().isEmpty()) {
      return asked;
    }
    int own = asked != null ? asked : table.shape().schema().defaultTtl();
    int kept = seconds(Duration.ofMillis(keptMillis));
    return own == 0 ? kept : Math.min(own, kept);
  }

  /** Rounds up, since a TTL of zero would never expire. */
  private static int seconds(Duration duration) {
    return (int) Math.min(Integer.MAX_VALUE, duration.plusNanos(999_999_999).toSeconds());
  }
}
