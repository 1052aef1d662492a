package io.saltpan.internal.resize;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.PartitionRows;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.schema.Unset;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Lifetime;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WrittenColumns;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps each cell's write time and remaining TTL, so that a copy never wins over a later write. */
final class Copies implements Sink {
  private final Table target;
  private final WrittenColumns columns;
  private final Destination destination;
  private final Cells cells;
  private final Runnable check;

  /** {@code check} is that of {@link Sink#check}. */
  Copies(
      Source source,
      Table target,
      TableSchema targetSchema,
      Destination destination,
      Runnable check) {
    List<Column> written =
        source.schema().regular().stream()
            .map(column -> targetSchema.column(column.name()))
            .toList();
    this.target = target;
    this.columns = new WrittenColumns(target, written);
    this.destination = destination;
    this.cells = new Cells(source.schema().name(), written, target.shape().primaryKey().size());
    this.check = check;
  }

  @Override
  public void check() {
    check.run();
  }

  @Override
  public CompletableFuture<Void> write(List<PartitionRows> pages, int elapsed, Call call) {
    List<Write> copies = new ArrayList<>();
    long now = target.timeline().now();
    for (PartitionRows page : pages) {
      page.rows().forEach(row -> addCopies(page.partition(), row, now, elapsed, copies));
    }
    return destination.write(copies, call);
  }

  private void addCopies(Partition from, Row row, long now, int elapsed, List<Write> copies) {
    List<ByteBuffer> primaryKey = Partition.of(row, target.shape().primaryKey().size()).values();
    int keySize = target.shape().key().size();
    Key key = new Key(primaryKey.subList(0, keySize));
    List<ByteBuffer> clustering = primaryKey.subList(keySize, primaryKey.size());
    long period = target.timeline().periodOf(clustering);
    long endsBy = destination.admit(from, key, period, clustering);
    if (endsBy <= now) {
      return;
    }
    List<Cells.Group> groups = cells.of(row);
    if (groups.isEmpty()) {
      Destination.Blank blank = destination.blank(clustering);
      endsBy = Math.min(endsBy, blank.endsBy());
      groups =
          endsBy <= now
              ? groups
              : List.of(new Cells.Group(blank.timestamp(), 0, cells.blank(), false));
    } else if (groups.stream().allMatch(group -> group.ttl() > 0)) {
      destination.admitExpiring();
    }
    for (Cells.Group group : groups) {
      long expiry =
          group.ttl() == 0 ? endsBy : Math.min(endsBy, now + 1000L * (group.ttl() - elapsed));
      Change change = change(Slice.of(clustering), group, new Lifetime(0, expiry));
      copies.add(new Write(target, key, period, change).at(group.timestamp()));
    }
  }

  private Change change(Slice row, Cells.Group group, Lifetime lifetime) {
    if (!group.adds()) {
      return new Change.Put(row, columns, group.values(), lifetime);
    }
    int at = 0;
    while (Unset.is(group.values().get(at))) {
      at++;
    }
    return new Change.AddElements(
        row, columns.list().get(at), requireNonNull(group.values().get(at)), lifetime);
  }
}
