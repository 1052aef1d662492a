package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Door;
import io.saltpan.internal.request.Route;
import io.saltpan.internal.resize.Cluster;
import io.saltpan.internal.resize.Copier;
import io.saltpan.internal.resize.CopyChecks;
import io.saltpan.internal.resize.Steps;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of one table's ranking. */
public final class Ranked {
  final Index index;
  final Updates updates;
  final Coverage coverage;
  private final StoredRanking ranking;
  private final States states;

  Ranked(
      CqlSession session, Table main, StoredRanking ranking, TableSchema schema, TableSchema side) {
    RankingDefinition definition = ranking.definition();
    Column score = schema.column(definition.column());
    Scale scale =
        new Scale(score, new Codecs(main.name(), session.getContext()), definition.lowestFirst());
    Shape shape = new SideSchema(main.shape(), score, definition.lowestFirst()).shapeOf(side);
    this.ranking = ranking;
    this.index = new Index(main, main.sibling(shape), score, scale);
    this.states = new States(index);
    this.updates = new Updates(index, states);
    this.coverage = new Coverage(session, index, states, ranking.addedAt());
  }

  static SaltpanException removed(Table table) {
    return new SaltpanException(
        table.name() + ": its ranking's side table was dropped. Open the ranking again.");
  }

  public RankingDefinition definition() {
    return ranking.definition();
  }

  boolean isFor(@Nullable StoredRanking other) {
    return other != null
        && other.addedAt() == ranking.addedAt()
        && other.definition().equals(definition());
  }

  /** Refuses a put without a score. */
  public Write requireScore(Write write) {
    if (write.change() instanceof Change.Put put && !index.scale.isScore(index.scoreOf(put))) {
      throw write
          .table()
          .name()
          .refuse(
              "the score %s is null or NaN, which has no rank. Give it a number, or delete the member."
                  .formatted(index.score));
    }
    return write;
  }

  /** A reader of these columns, whose sweeps take the given route. */
  public Reader reader(List<Column> selected, Door door, Route sweeps) {
    return new Reader(this, selected, new Sweeper(index, states, door, sweeps));
  }

  /** Prepares a rebuild, which goes on from where the last one stopped. Blocks. */
  public Steps rebuild(Cluster cluster, int rowsPerSecond) {
    CopyChecks checks = new CopyChecks(cluster.session());
    CopyChecks.upFront(
        () -> {
          RankingOpener.refuseMasks(index.main, index.score);
          checks.requireReadableAtAll(index.main.currentSchema());
          checks.requireWritable(index.side.shape().schema());
          return true;
        });
    awaitFollowed();
    long truncatedAt = coverage.lastTruncation();
    Rebuild rebuild = new Rebuild(index, states);
    return Steps.finishing(
        Copier.ofAll(
            cluster, rebuild.source(), rebuild, coverage.checkpoint(truncatedAt), rowsPerSecond),
        () -> coverage.noteComplete(truncatedAt));
  }

  /** Waits until every instance ranks what it writes, so that a scan finds all that is unranked. */
  void awaitFollowed() {
    Table main = index.main;
    StoredRanking stored = main.layout().ranking();
    if (stored != null && !stored.isFollowed()) {
      main.catalog().apply(new LayoutEdit.AddRanking(main.name(), definition(), ranking.addedAt()));
    }
  }
}
