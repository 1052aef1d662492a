package io.saltpan.internal.facade;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.ranking.RankingQuery;
import io.saltpan.internal.ranking.TableRanking;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.TablePolicies;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An open ranking, shared by all of its handles. It keeps the query that reads the ranking's pages,
 * and makes it again when the mapping or the side table changes.
 */
final class MappedRanking<T> {
  private static final int MAX_NEIGHBOURS = 50_000;

  private record MappedReader<T>(
      TableRanking ranked, MappedTable.MappingVersion<T> mapped, RankingQuery reader) {}

  private final MappedTable<T> open;
  private final RankingDefinition definition;
  private final TablePolicies sideTablePolicies;
  private volatile @Nullable MappedReader<T> last;

  MappedRanking(MappedTable<T> open, TableRanking ranked) {
    this.open = open;
    this.definition = ranked.definition();
    this.sideTablePolicies =
        open.engine.policies(RankingDefinition.sideTableOf(open.table.name()).toString());
  }

  /** The table's current ranking: another object once its side table has been re-created. */
  TableRanking ranked() {
    TableRanking ranked = open.pan.rankings.ranked(open.table, open.table.layout());
    if (!ranked.definition().equals(definition)) {
      throw new SaltpanException(
          open.table.name()
              + ": it has another ranking now, by "
              + ranked.definition().column()
              + ". Open it again.");
    }
    return ranked;
  }

  RankingQuery reader(MappedTable.MappingVersion<T> mapped) {
    TableRanking ranked = ranked();
    MappedReader<T> known = last;
    if (known == null
        || !known.ranked().equals(ranked)
        || !known.mapped().mapping().equals(mapped.mapping())) {
      known =
          new MappedReader<>(
              ranked,
              mapped,
              new RankingQuery(
                  ranked, mapped.mapping().selected(), open.engine, sideTablePolicies));
      last = known;
    }
    return known.reader();
  }

  /** Reads a page of a key's members, shared and cached as any page is. */
  CompletableFuture<MappedTable.MappedPage<T>> page(
      Key key, int size, Function<RankingQuery, PageRequest.Arrangement> members, Call call) {
    return open.page(
        mapped ->
            new PageRequest(
                QuerySpec.of(mapped.selection(), key),
                size,
                Integer.MAX_VALUE,
                call.options(),
                members.apply(reader(mapped))),
        call);
  }

  CompletableFuture<MappedTable.MappedPage<T>> around(int n, Object[] primaryKey, Call call) {
    if (n < 0 || n > MAX_NEIGHBOURS) {
      throw open.table.refuse(
          "around cannot give %d members on each side. Choose n from 0 to %,d."
              .formatted(n, MAX_NEIGHBOURS));
    }
    List<ByteBuffer> values = open.primaryKey(primaryKey);
    Key key = open.table.key(values);
    List<ByteBuffer> clustering = open.table.clustering(values);
    return page(key, 2 * n + 1, reader -> reader.around(key, clustering), call);
  }

  CompletableFuture<OptionalLong> rankOf(Object[] primaryKey, Call call) {
    List<ByteBuffer> values = open.primaryKey(primaryKey);
    Key key = open.table.key(values);
    open.table.countRead(List.of(key));
    return reader(open.mapped())
        .rankOf(key, open.table.clustering(values), open.pan.cache, open.settings.cacheFor(), call);
  }
}
