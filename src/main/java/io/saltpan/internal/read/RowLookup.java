package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.KeyStructure;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Fetches whole rows for primary keys that a merge has chosen, each from the partition where its
 * key was found.
 */
final class RowLookup {
  private final List<RawRow> keys;
  private final KeyScan scan;
  private final @Nullable Row[] found;

  /** The requests that are yet to be answered, by the index of their key. */
  private final Map<Integer, Request.Select> open = new LinkedHashMap<>();

  private RowLookup(List<RawRow> keys, KeyScan scan) {
    this.keys = keys;
    this.scan = scan;
    this.found = new Row[keys.size()];
    int columns = scan.table().structure().clustering().size();
    for (int i = 0; i < keys.size(); i++) {
      RawRow.Origin origin = requireNonNull(keys.get(i).origin());
      KeyScan.Segment row = scan.segmentOf(Slice.of(keys.get(i).clustering(columns)));
      open.put(
          i,
          new Request.Select(
              origin.bucket(),
              row.select().bind(KeyStructure.concat(origin.partition(), row.values())),
              1,
              null));
    }
  }

  /** The rows in the order of their keys, without those that have been deleted since. */
  static CompletableFuture<List<RawRow>> find(List<RawRow> keys, KeyScan scan, Call call) {
    RowLookup lookup = new RowLookup(keys, scan);
    return Futures.repeat(
            () ->
                call.send(List.copyOf(lookup.open.values()))
                    .thenApply(answers -> lookup.accept(answers, call)))
        .thenApply(unused -> lookup.rows());
  }

  /** Says whether any request has to go on, after a page that was cut short before its row. */
  private boolean accept(List<AsyncResultSet> answers, Call call) {
    scan.selection().rowSizes().fetched(scan.keys(), answers);
    Iterator<Map.Entry<Integer, Request.Select>> requests = open.entrySet().iterator();
    for (AsyncResultSet answer : answers) {
      Map.Entry<Integer, Request.Select> request = requests.next();
      call.fetched(answer.remaining());
      found[request.getKey()] = answer.one();
      if (found[request.getKey()] == null && answer.hasMorePages()) {
        request.setValue(request.getValue().after(answer, 1));
      } else {
        requests.remove();
      }
    }
    return !open.isEmpty();
  }

  private List<RawRow> rows() {
    List<RawRow> rows = new ArrayList<>(keys.size());
    for (int i = 0; i < found.length; i++) {
      Row row = found[i];
      RawRow.Origin key = requireNonNull(keys.get(i).origin());
      if (row != null) {
        rows.add(
            new RawRow(
                row,
                new RawRow.Origin(
                    scan.selection(), key.key(), key.bucket(), key.partition(), key.fixed())));
      }
    }
    return rows;
  }
}
