package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.resize.SideTableCopy;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.SideTable;
import io.saltpan.internal.write.Write;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Keeps one {@link TableRanking} for each ranked table, shared by all handles on that table. */
public final class RankingRegistry implements SideTable {
  private final CqlSession session;
  private final Map<TableCatalog, TableRanking> open = new ConcurrentHashMap<>();

  public RankingRegistry(CqlSession session) {
    this.session = session;
  }

  @Override
  public CompletableFuture<List<Write>> addSideWrites(
      List<Write> writes, Layout layout, Call call) {
    return ranked(writes.get(0).table(), layout).updates.addTo(writes, layout, call);
  }

  /** The side table's part in a resize, or null if the layout has no ranking. Blocks. */
  public @Nullable SideTableCopy copyOf(Table table, Layout layout) {
    StoredRanking ranking = layout.ranking();
    if (ranking == null) {
      return null;
    }
    if (!table.catalog().hasSideTableFor(ranking)) {
      table.catalog().awaitOrRemoveRanking(ranking);
    }
    return table.catalog().hasSideTableFor(ranking)
        ? new RankingCopy(ranked(table, layout).side)
        : null;
  }

  /** The ranking of a layout. Fails if its side table has been dropped. */
  public TableRanking ranked(Table table, Layout layout) {
    StoredRanking ranking = layout.ranking();
    SchemaSnapshot schema = table.catalog().schema().snapshot();
    TableSchema side = schema.side();
    if (ranking == null
        || side == null
        || !schema.ranking().equals(Optional.of(ranking.definition()))) {
      throw TableRanking.removed(table);
    }
    TableRanking known = open.get(table.catalog());
    if (known == null || !known.isFor(ranking)) {
      known = new TableRanking(session, table, ranking, schema.table(), side);
      open.put(table.catalog(), known);
    }
    return known;
  }

  /** Lets the ranking of an upgraded table, if it has one, be read without a quorum. Blocks. */
  public void afterUpgrade(Table table) {
    Layout layout = table.layout();
    if (layout.ranking() != null && table.catalog().hasSideTableFor(layout.ranking())) {
      ranked(table, layout).completeness.copyNote();
    }
  }

  /** Forgets a table that was dropped. */
  public void forget(TableName table) {
    open.values().removeIf(ranked -> ranked.side.main.name().equals(table));
  }
}
