package io.saltpan.internal.catalog;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.schema.TableName;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The {@link LayoutStore} on Cassandra. A row for another table id or bucketing counts as gone. */
public record TableLayoutStore(
    TableName table,
    LayoutTable row,
    LayoutSettings expected,
    SchemaSource schema,
    Executor workers)
    implements LayoutStore {

  @Override
  public CompletableFuture<Layout> read(Layout known) {
    // A layout may have thousands of rules, so they are fetched only when they have changed.
    String columns = known.format() == Layout.Format.CURRENT ? "revision" : "revision, notes";
    return row.select(columns, LOCAL_QUORUM)
        .thenComposeAsync(
            answer -> {
              Row found = answer.one();
              return found != null && known.revision().equals(found.getUuid(0))
                  ? completedFuture(withSideTable(LayoutTable.withNotedBounds(known, found)))
                  : row.select("*", LOCAL_QUORUM)
                      .thenApplyAsync(all -> requireSameTable(row.parse(all)), workers);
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
