package io.saltpan.internal.resize;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.DeadlineExceededException;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.job.CopyChecks;
import io.saltpan.internal.job.CopySink;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Lifetime;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WrittenColumns;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Copies rows cell by cell with their timestamps and remaining TTLs, so that a copy never wins over
 * a later write.
 */
final class CellCopier implements CopySink {
  private final Table target;
  private final WrittenColumns columns;
  private final CopyDestination destination;
  private final CellGrouper cells;
  private final CopyChecks checks;
  private final TableSchema sourceSchema;

  CellCopier(
      CopySource source,
      Table target,
      TableSchema targetSchema,
      CopyDestination destination,
      CopyChecks checks) {
    List<Column> written =
        source.schema().regular().stream()
            .map(column -> targetSchema.column(column.name()))
            .toList();
    this.target = target;
    this.columns = new WrittenColumns(target, written);
    this.destination = destination;
    this.cells =
        new CellGrouper(
            source.schema().name(),
            written,
            target.structure().primaryKey().size(),
            destination.replacesCollectionsUntil());
    this.checks = checks;
    this.sourceSchema = source.schema();
  }

  /**
   * Selects the target's primary key, then the value, write time and TTL of each regular column.
   * Refuses a column that cannot be read that way, or that a repeated write would change.
   */
  static CopySource sourceOf(
      CqlSession session,
      TableSchema schema,
      List<Column> partition,
      Table target,
      TableSchema targetSchema) {
    List<String> selectors = new ArrayList<>();
    target.structure().primaryKey().forEach(column -> selectors.add(column.cql()));
    for (Column column : schema.regular()) {
      if (targetSchema.column(column.name()).isOpenList()) {
        throw target.refuse(
            "the list %s cannot be copied, since a repeated copy would double its elements. Copy the rows to a table where it is frozen."
                .formatted(column));
      }
      selectors.addAll(CopySource.cellOf(column));
    }
    CopySource source =
        new CopySource(schema, partition, new StatementCache(schema.id()), selectors, List.of());
    try {
      session.prepare(TableSchema.tagged(source.cql(), schema.id()));
    } catch (InvalidQueryException e) {
      if (ServerRefusal.isMissingColumn(e)) {
        // A column was dropped after the schema was read, or the node has yet to hear of a new one.
        throw new DeadlineExceededException(
            schema.name() + ": its columns are being altered. Try again.",
            null,
            false,
            schema.name().toString(),
            List.of());
      }
      throw schema.refuse(
          "its rows cannot be copied, since this server does not give the write time of every column (%s). Cassandra 5.0 does."
              .formatted(e.getMessage()));
    }
    return source;
  }

  @Override
  public void check() {
    checks.requireUnchanged(sourceSchema);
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
    List<ByteBuffer> primaryKey =
        Partition.of(row, target.structure().primaryKey().size()).values();
    int keySize = target.structure().key().size();
    Key key = new Key(primaryKey.subList(0, keySize));
    List<ByteBuffer> clustering = primaryKey.subList(keySize, primaryKey.size());
    long period = target.timeline().periodOf(clustering);
    long endsBy = destination.admit(from, key, period, clustering);
    if (endsBy <= now) {
      return;
    }
    List<CellGrouper.CellGroup> groups = cells.of(row);
    if (groups.isEmpty()) {
      CopyDestination.Blank blank = destination.blank(clustering);
      endsBy = Math.min(endsBy, blank.endsBy());
      groups =
          endsBy <= now
              ? groups
              : List.of(new CellGrouper.CellGroup(blank.timestamp(), 0, cells.blank(), false));
    } else if (groups.stream().allMatch(group -> group.ttl() > 0)) {
      int longest = groups.stream().mapToInt(CellGrouper.CellGroup::ttl).max().orElseThrow();
      destination.admitExpiring(clustering, now + 1000L * longest);
    }
    for (CellGrouper.CellGroup group : groups) {
      long expiry =
          group.ttl() == 0 ? endsBy : Math.min(endsBy, now + 1000L * (group.ttl() - elapsed));
      Change change = change(Slice.of(clustering), group, new Lifetime(0, expiry));
      copies.add(new Write(target, key, period, change).at(group.timestamp()));
    }
  }

  private Change change(Slice row, CellGrouper.CellGroup group, Lifetime lifetime) {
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
