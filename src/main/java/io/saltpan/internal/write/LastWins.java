package io.saltpan.internal.write;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.Unset;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Folds the changes to each row into one. Changes that are sent together share a timestamp, and the
 * server settles a tie cell by cell, by value, whatever their order was.
 */
public final class LastWins {
  private record RowId(TableName table, Key key, long period, List<ByteBuffer> clustering) {}

  private LastWins() {}

  public static List<Mutation> of(List<Mutation> mutations) {
    if (mutations.size() < 2) {
      return mutations;
    }
    Map<RowId, Mutation> rows = new LinkedHashMap<>(2 * mutations.size());
    for (Mutation mutation : mutations) {
      List<ByteBuffer> clustering = mutation.table().canonical(mutation.rows().fixed());
      RowId id = new RowId(mutation.table().name(), mutation.key(), mutation.period(), clustering);
      rows.merge(id, mutation, LastWins::fold);
    }
    return new ArrayList<>(rows.values());
  }

  private static Mutation fold(Mutation earlier, Mutation later) {
    if (!(later instanceof Mutation.Put put)) {
      return later;
    }
    if (earlier instanceof Mutation.Delete && put.table().isRandom()) {
      throw put.table()
          .name()
          .refuse("with random buckets, one batch cannot delete a row and put it. Only put it.");
    }
    List<Column> columns = put.table().shape().schema().regular();
    List<@Nullable ByteBuffer> values = new ArrayList<>(put.values());
    for (int i = 0; i < values.size(); i++) {
      if (Unset.is(values.get(i))) {
        values.set(i, valueAfter(earlier, columns.get(i)));
      }
    }
    return new Mutation.Put(put.table(), put.key(), put.period(), put.rows(), values, put.ttl());
  }

  private static @Nullable ByteBuffer valueAfter(Mutation mutation, Column column) {
    if (mutation instanceof Mutation.Put put) {
      int at = put.table().shape().schema().regular().indexOf(column);
      return at < 0 ? Unset.VALUE : put.values().get(at);
    }
    return null;
  }
}
