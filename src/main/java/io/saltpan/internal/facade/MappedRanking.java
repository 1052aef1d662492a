package io.saltpan.internal.facade;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.ranking.RankingQuery;
import io.saltpan.internal.ranking.TableRanking;
import io.saltpan.internal.request.TablePolicies;
import org.jspecify.annotations.Nullable;

/**
 * An open ranking, shared by all of its handles. It keeps the query that reads the ranking's pages,
 * and makes it again when the mapping or the side table changes.
 */
final class MappedRanking<T> {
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
}
