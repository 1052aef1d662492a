package io.saltpan.internal.facade;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.ranking.RankingQuery;
import io.saltpan.internal.ranking.TableRanking;
import io.saltpan.internal.request.TablePolicies;
import org.jspecify.annotations.Nullable;

/** A ranking with its mapping: what its views and queries share. */
final class MappedRanking<T> {
  private record MappedReader<T>(
      TableRanking ranked, MappedTable.Mapped<T> mapped, RankingQuery reader) {}

  private final MappedTable<T> open;
  private final RankingDefinition definition;
  private final TablePolicies sweeps;
  private volatile @Nullable MappedReader<T> last;

  MappedRanking(MappedTable<T> open, TableRanking ranked) {
    this.open = open;
    this.definition = ranked.definition();
    this.sweeps =
        open.engine.route(RankingDefinition.sideTableOf(open.table.name()).toString());
  }

  /** The ranking's parts, which are made anew if its side table is. */
  TableRanking ranked() {
    TableRanking ranked = open.rankings.ranked(open.table, open.table.layout());
    if (!ranked.definition().equals(definition)) {
      throw new SaltpanException(
          open.table.name()
              + ": it has another ranking now, by "
              + ranked.definition().column()
              + ". Open it again.");
    }
    return ranked;
  }

  RankingQuery reader(MappedTable.Mapped<T> mapped) {
    TableRanking ranked = ranked();
    MappedReader<T> known = last;
    if (known == null
        || !known.ranked().equals(ranked)
        || !known.mapped().mapping().equals(mapped.mapping())) {
      known =
          new MappedReader<>(
              ranked,
              mapped,
              ranked.reader(mapped.mapping().selected(), open.engine, sweeps));
      last = known;
    }
    return known.reader();
  }
}
