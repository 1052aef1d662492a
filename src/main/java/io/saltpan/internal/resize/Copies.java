package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.PartitionRows;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.write.Mutation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps each cell's write time and remaining TTL, so that a copy never wins over a later write. */
final class Copies implements Sink {
  private final Table target;
  private final Destination destination;
  private final Cells cells;

  Copies(Source source, Table target, Destination destination) {
    this.target = target;
    this.destination = destination;
    this.cells = new Cells(source, target);
  }

  @Override
  public CompletableFuture<Void> write(List<PartitionRows> pages, int elapsed, Call call) {
    List<Mutation> copies = new ArrayList<>();
    for (PartitionRows page : pages) {
      page.rows().forEach(row -> addCopies(page.partition(), row, elapsed, copies));
    }
    return destination.write(copies, call);
  }

  private void addCopies(Partition from, Row row, int elapsed, List<Mutation> copies) {
    List<ByteBuffer> primaryKey = Partition.of(row, target.shape().primaryKey().size()).values();
    int keySize = target.shape().key().size();
    Key key = new Key(primaryKey.subList(0, keySize));
    List<ByteBuffer> clustering = primaryKey.subList(keySize, primaryKey.size());
    long period = target.timeline().periodOf(clustering);
    long keptMillis = destination.admit(from, key, period, clustering);
    List<Cells.Group> groups = keptMillis > 0 ? cells.of(row) : List.of();
    if (keptMillis > 0 && groups.isEmpty()) {
      Destination.Blank blank = destination.blank(clustering);
      keptMillis = Math.min(keptMillis, blank.keptMillis());
      groups = List.of(new Cells.Group(blank.timestamp(), 0, cells.blank(), false));
    }
    for (int i = 0; keptMillis > 0 && i < groups.size(); i++) {
      Cells.Group group = groups.get(i);
      int ttl = group.ttl() == 0 ? 0 : Math.max(1, group.ttl() - elapsed);
      if (keptMillis != Long.MAX_VALUE) {
        int kept = (int) Math.min(Integer.MAX_VALUE, (keptMillis + 999) / 1000);
        ttl = ttl == 0 ? kept : Math.min(ttl, kept);
      }
      Mutation.Put put =
          new Mutation.Put(target, key, period, Slice.of(clustering), group.values(), ttl);
      copies.add(new Mutation.Copy(put, group.timestamp(), group.adds()));
    }
  }
}
