package io.saltpan.internal.write;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.layout.Timeline;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Deletes a slice of some keys from every partition that may hold a part of it. */
public final class DeleteAll {
  private static final int MAX_PARTITIONS = 100_000;
  private static final int PARTITIONS_AT_ONCE = 512;

  private DeleteAll() {}

  public static CompletableFuture<Void> run(
      Writer writer, Table table, List<Key> keys, Slice slice, Call call) {
    Iterator<List<Mutation>> waves = plan(table, keys, slice).iterator();
    return Futures.repeat(
        () -> {
          call.restartDeadline();
          return writer.write(waves.next(), call).thenApply(unused -> waves.hasNext());
        });
  }

  private static List<List<Mutation>> plan(Table table, List<Key> keys, Slice slice) {
    Timeline.Span periods = table.timeline().periodsOf(slice);
    List<List<Mutation>> waves = new ArrayList<>();
    waves.add(new ArrayList<>());
    int partitions = 0;
    for (long period = periods.first(); period <= periods.last(); period++) {
      if (!table.timeline().exists(period)) {
        continue;
      }
      for (Key key : keys) {
        if (partitions >= waves.size() * PARTITIONS_AT_ONCE) {
          waves.add(new ArrayList<>());
        }
        waves.get(waves.size() - 1).add(new Mutation.Delete(table, key, period, slice));
        partitions +=
            table.bucketsWith(table.layout().read(key, period), key, slice.fixed()).length;
      }
      if (partitions > MAX_PARTITIONS) {
        throw table
            .name()
            .refuse(
                "the range covers more than %,d partitions, the limit of one deleteAll. Delete it in narrower ranges."
                    .formatted(MAX_PARTITIONS));
      }
    }
    return waves;
  }
}
