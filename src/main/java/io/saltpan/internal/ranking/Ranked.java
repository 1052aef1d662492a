package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.layout.LayoutOpener;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Calls;
import io.saltpan.internal.request.Route;
import io.saltpan.internal.resize.Cluster;
import io.saltpan.internal.resize.Companion;
import io.saltpan.internal.resize.Copier;
import io.saltpan.internal.resize.Steps;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.OwnTables;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.write.Writer;
import java.util.List;

/** The parts of an open ranking. */
public final class Ranked {
  private final Index index;
  private final States states;
  private final Coverage coverage;

  /**
   * What a table is ranked by.
   *
   * @param column the name of the score's column
   */
  public record Order(String column, boolean lowestFirst) {

    /** The score's column, if the table can be ranked by it. */
    public Column scoreIn(Table table) {
      Shape shape = table.shape();
      Column score = shape.schema().column(column);
      if (!shape.schema().regular().contains(score) || !Scale.isNumeric(score.type())) {
        throw table
            .name()
            .refuse(
                "cannot rank by %s (%s). Choose a number that is outside the primary key."
                    .formatted(score, score.declared()));
      }
      if (shape.clustering().isEmpty()) {
        throw table
            .name()
            .refuse(
                "it has no clustering column, so a key has only one member to rank. Identify members by one.");
      }
      if (shape.period().isPresent() || table.isRandom()) {
        throw table
            .name()
            .refuse(
                "a ranking cannot have periods or random buckets. Use buckets, and for a ranking per day, make the day a part of the key.");
      }
      for (Column other : shape.schema().regular()) {
        if (other.isOpenList()) {
          throw table
              .name()
              .refuse(
                  "a ranking cannot have the list %s, since a repeated write would double its elements. Make it frozen."
                      .formatted(other));
        }
      }
      return score;
    }
  }

  /** Opens a table's ranking, and creates its side table if there is none. Blocks. */
  public Ranked(CqlSession session, LayoutOpener layouts, Table main, Codecs codecs, Order order) {
    Column score = order.scoreIn(main);
    SideSchema schema = new SideSchema(main.shape(), score, order.lowestFirst());
    if (!OwnTables.exists(session, schema.name())) {
      if (main.layout().move() != null) {
        throw main.name()
            .refuse(
                "a resize is under way that would leave a ranking behind. Run or cancel pendingResize() first.");
      }
      schema.create(session);
    }
    OwnTables.awaitOnEveryNode(session, schema.name());
    Scale scale = new Scale(score, codecs, order.lowestFirst());
    this.index = new Index(main, main.sibling(schema.read(session)), score, scale);
    this.states = new States(index);
    this.coverage = new Coverage(session, index, layouts.notesOn(schema.name(), main));
  }

  public Updates updates(Writer writer) {
    return new Updates(index, states, writer);
  }

  /** A reader of these columns, whose sweeps take the given route. */
  public Reader reader(List<Column> selected, Calls calls, Route sweeps) {
    return new Reader(index, selected, coverage, new Sweeper(index, states, calls, sweeps));
  }

  public Companion companion() {
    return new Moves(index);
  }

  /** Prepares a rebuild, which goes on from where the last one stopped. Blocks. */
  public Steps rebuild(Cluster cluster, int rowsPerSecond) {
    Rebuild rebuild = new Rebuild(index, states);
    return Steps.finishing(
        Copier.ofAll(cluster, rebuild.source(), rebuild, coverage.checkpoint(), rowsPerSecond),
        coverage::noteComplete);
  }
}
