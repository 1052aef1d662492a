package io.saltpan.internal.table;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.ranking.Ranked;
import io.saltpan.internal.ranking.Reader;
import io.saltpan.internal.request.Route;
import org.jspecify.annotations.Nullable;

/** A ranking with its mapping: what its views and queries share. */
final class OpenRanking<T> {
  private record MappedReader<T>(Ranked ranked, OpenTable.Mapped<T> mapped, Reader reader) {}

  private final OpenTable<T> open;
  private final RankingDefinition definition;
  private final Route sweeps;
  private volatile @Nullable MappedReader<T> last;

  OpenRanking(OpenTable<T> open, Ranked ranked) {
    this.open = open;
    this.definition = ranked.definition();
    this.sweeps = open.pan.door.route(RankingDefinition.sideTableOf(open.table.name()).toString());
  }

  /** The ranking's parts, which are made anew if its side table is. */
  Ranked ranked() {
    Ranked ranked = open.pan.rankings.ranked(open.table, open.table.layout());
    if (!ranked.definition().equals(definition)) {
      throw new SaltpanException(
          open.table.name()
              + ": it has another ranking now, by "
              + ranked.definition().column()
              + ". Open it again.");
    }
    return ranked;
  }

  Reader reader(OpenTable.Mapped<T> mapped) {
    Ranked ranked = ranked();
    MappedReader<T> known = last;
    if (known == null
        || !known.ranked().equals(ranked)
        || !known.mapped().mapping().equals(mapped.mapping())) {
      known =
          new MappedReader<>(
              ranked, mapped, ranked.reader(mapped.mapping().selected(), open.pan.door, sweeps));
      last = known;
    }
    return known.reader();
  }
}
