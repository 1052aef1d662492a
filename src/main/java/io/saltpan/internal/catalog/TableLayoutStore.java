package io.saltpan.internal.catalog;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.schema.NodeRace;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The {@link LayoutStore} on Cassandra. A row for another table id or bucketing counts as gone. */
public record TableLayoutStore(
    TableName table,
    LayoutTable row,
    LayoutSettings expected,
    SchemaWatcher schema,
    Executor workers)
    implements LayoutStore {

  @Override
  public CompletableFuture<Layout> read(Layout known) {
    // A renewal takes up to three reads, each of which may have to wait for frozen replicas.
    Duration timeout =
        Collections.min(List.of(NodeRace.FIRST_TIMEOUT, known.settings().lease().dividedBy(8)));
    return row.poll(known, timeout)
        .thenComposeAsync(
            polled ->
                polled.filter(found -> LayoutRow.isUnchanged(found, known)).isPresent()
                    ? completedFuture(
                        withSideTable(LayoutTable.withNotedBounds(known, polled.get())))
                    : readWhole(known, timeout),
            workers);
  }

  private CompletableFuture<Layout> readWhole(Layout known, Duration timeout) {
    return row.selectLayout(expected.tableId(), timeout)
        .thenApplyAsync(whole -> requireSameTable(row.parse(whole)), workers)
        .thenCompose(
            found ->
                found.isOlderThan(known)
                    ? refuseRollback(found, known, timeout)
                    : completedFuture(found));
  }

  /**
   * An older layout usually comes from a replica that lags. If all replicas have it, the row was
   * restored from a backup, and instances that start now follow that one. This one has to stop.
   */
  private CompletableFuture<Layout> refuseRollback(Layout older, Layout known, Duration timeout) {
    return row.selectFromAll(timeout)
        .handleAsync(
            (whole, error) -> {
              Layout found = error == null ? requireSameTable(row.parse(whole)) : older;
              if (error == null && found.isOlderThan(known)) {
                schema.markReplaced();
                throw new SaltpanException(
                    table + ": its layout was replaced by an earlier one. Open it again.");
              }
              return found;
            },
            workers);
  }

  @Override
  public Layout latest() {
    return find(SERIAL);
  }

  @Override
  public Layout confirm() {
    return find(ConsistencyLevel.ALL);
  }

  private Layout find(ConsistencyLevel level) {
    Optional<Layout> found = row.find(level);
    if (found.filter(layout -> layout.format() == Layout.Format.FIRST).isPresent()) {
      Futures.await(schema.check());
    }
    return requireSameTable(found);
  }

  @Override
  public boolean replace(Layout before, Layout next) {
    return row.replace(before, next);
  }

  private Layout requireSameTable(Optional<Layout> found) {
    return found
        .filter(layout -> layout.settings().describeSameTable(expected))
        .map(this::withSideTable)
        .orElseThrow(
            () ->
                new SaltpanException(
                    table + ": its layout was deleted, or the table created anew. Open it again."));
  }

  /** Under format 1, a table has a ranking if it has a side table. */
  private Layout withSideTable(Layout layout) {
    return layout.format() != Layout.Format.FIRST
        ? layout
        : layout.deriving(
            layout.bounds(),
            schema.snapshot().ranking().map(StoredRanking::fromTheStart).orElse(null));
  }
}
