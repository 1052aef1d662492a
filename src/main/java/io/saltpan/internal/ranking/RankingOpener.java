package io.saltpan.internal.ranking;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.ServerProbes;
import io.saltpan.internal.table.Table;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Opens a ranking: checks the table, creates its side table, and stores the ranking in the layout,
 * so that every instance ranks what it writes.
 */
public record RankingOpener(
    CqlSession session, RankingRegistry rankings, String column, boolean lowestFirst) {

  /** Refuses a table that cannot be ranked. Blocks. */
  public void check(Table table, List<Column> written) {
    KeyStructure structure = table.structure();
    Column score = score(table);
    if (!structure.schema().regular().contains(score) || !CeilingGrid.isNumeric(score.type())) {
      throw table.refuse(
          "cannot rank by %s (%s). Choose a number that is outside the primary key."
              .formatted(score, score.declared()));
    }
    if (structure.clustering().isEmpty()) {
      throw table.refuse(
          "it has no clustering column, so a key has only one member to rank. Identify members by one.");
    }
    if (structure.period().isPresent() || table.isRandom()) {
      throw table.refuse(
          "a ranking cannot have periods or random buckets. Use buckets, and for a ranking per day, make the day a part of the key.");
    }
    // A list that was added to a ranked table does no harm until it is written.
    boolean isNew = table.catalog().schema().snapshot().side() == null;
    SideTableUpdates.refuseLists(table, isNew ? structure.schema().regular() : written);
    refuseMasks(table, score);
    // Any other refusal is for the writes that meet it, since this role may only want to read.
    Optional<String> refusal =
        ServerProbes.refusalToWriteWithTimestamp(session, structure.schema(), LOCAL_QUORUM)
            .filter(problem -> problem.contains("user_timestamps"));
    if (refusal.isPresent()) {
      throw table.refuse("a ranking cannot be written, since " + refusal.get() + ".");
    }
  }

  static void refuseMasks(Table table, Column score) {
    Set<String> masked = table.catalog().schema().snapshot().masks().masked();
    for (Column copied : KeyStructure.concat(table.structure().primaryKey(), List.of(score))) {
      if (masked.contains(copied.name())) {
        throw table.refuse(
            "%s is masked, and a ranking's side table would show its values in clear. Drop the mask, or do without the ranking."
                .formatted(copied));
      }
    }
  }

  private Column score(Table table) {
    return table.structure().schema().column(column);
  }

  /** Creates the side table unless it exists, and refuses one of another ranking. Blocks. */
  public void createSideTable(Table table) {
    SideTableSchema schema = new SideTableSchema(table.structure(), score(table), lowestFirst);
    schema.createIfMissing(session);
    KeyStructure unused =
        schema.structureOf(requireNonNull(table.catalog().awaitSideTable().side()));
  }

  /** Opens the ranking of a table that is open. Blocks. */
  public TableRanking open(Table table) {
    TableCatalog catalog = table.catalog();
    RankingDefinition definition = new RankingDefinition(score(table).name(), lowestFirst);
    if (catalog.schema().snapshot().side() == null && !catalog.schema().anyNodeHasSideTable()) {
      prepareForNewSideTable(table);
    }
    createSideTable(table);
    catalog.refresh();
    StoredRanking stored = table.layout().ranking();
    if (stored == null || !stored.definition().equals(definition)) {
      // No page is served until awaitKnownToAll has confirmed this, and waited for every instance.
      catalog.refresh(
          catalog
              .editor()
              .announce(
                  new LayoutEdit.AddRanking(table.name(), definition, Clocks.SYSTEM.micros())));
    }
    TableRanking ranked = rankings.ranked(table, table.layout());
    ranked.completeness.reconcile(ranked::awaitKnownToAll);
    return ranked;
  }

  private void prepareForNewSideTable(Table table) {
    TableCatalog catalog = table.catalog();
    // The new side table gets the id of any that was dropped. A replica that had missed the removal
    // of that one's ranking would let an instance take the new table for the old.
    Layout layout =
        table.layout().format() == Layout.Format.FIRST
            ? table.layout()
            : catalog.editor().confirm();
    StoredRanking dropped = layout.ranking();
    LayoutEdit.AddRanking.refuseDuringResize(table.name(), layout);
    if (dropped != null) {
      // An instance that still followed the dropped ranking would take the new table for complete.
      catalog.awaitOrRemoveRanking(dropped);
      Layout unused = catalog.editor().awaitLeaseExpiry();
    } else if (layout.format() == Layout.Format.FIRST) {
      // Under format 1, a side table would count as a ranking that everyone has always followed.
      Layout unused = catalog.editor().announce(new LayoutEdit.Upgrade(Map.of()));
    }
  }
}
