package io.saltpan.internal.write;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Deletes a slice of some keys from every partition that may hold a part of it. */
public final class DeleteAll {
  private static final int MAX_PARTITIONS = 100_000;
  private static final int PARTITIONS_AT_ONCE = 512;

  private DeleteAll() {}

  /** Deletes what was written up to a timestamp from {@link Writer#reserve}. */
  public static CompletableFuture<Void> run(
      Writer writer, Table table, List<Key> keys, Slice slice, long timestamp, Call call) {
    // The bounds of any valid lease cover every row acknowledged so far.
    return table
        .catalog()
        .lease(call)
        .thenCompose(
            lease -> {
              Iterator<List<Write>> groups = plan(table, keys, slice, lease.layout()).iterator();
              return Futures.repeat(
                  () -> {
                    call.restartDeadline();
                    return writer
                        .write(groups.next(), false, timestamp, call)
                        .thenApply(unused -> groups.hasNext());
                  });
            });
  }

  /** The deletes, in groups that are sent one after another. There is at least one group. */
  public static List<List<Write>> plan(Table table, List<Key> keys, Slice slice, Layout layout) {
    Timeline.PeriodRange periods = table.bounds().periodsToDelete(slice, layout);
    List<List<Write>> groups = new ArrayList<>();
    groups.add(new ArrayList<>());
    int partitions = 0;
    for (long period = periods.first(); period <= periods.last(); period++) {
      if (!table.timeline().exists(period)) {
        continue;
      }
      for (Key key : keys) {
        if (partitions >= groups.size() * PARTITIONS_AT_ONCE) {
          groups.add(new ArrayList<>());
        }
        groups.get(groups.size() - 1).add(new Write(table, key, period, new Change.Delete(slice)));
        partitions += table.bucketsWith(layout.read(key, period), key, slice.fixed()).length;
      }
      if (partitions > MAX_PARTITIONS) {
        throw table.refuse(
            "the range covers more than %,d partitions, the limit of one deleteAll. Delete it in narrower ranges."
                .formatted(MAX_PARTITIONS));
      }
    }
    return groups;
  }
}
