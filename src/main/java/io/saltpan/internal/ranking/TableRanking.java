package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.SaltpanException;
import io.saltpan.internal.job.Copier;
import io.saltpan.internal.job.CopyChecks;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of one table's ranking. */
public final class TableRanking {
  final RankingSideTable index;
  final SideTableUpdates updates;
  final SideTableCompleteness coverage;
  private final StoredRanking ranking;
  private final MemberStateReader states;

  TableRanking(
      CqlSession session, Table main, StoredRanking ranking, TableSchema schema, TableSchema side) {
    RankingDefinition definition = ranking.definition();
    Column score = schema.column(definition.column());
    CeilingGrid scale =
        new CeilingGrid(
            score, new Codecs(main.name(), session.getContext()), definition.lowestFirst());
    KeyStructure structure =
        new SideTableSchema(main.structure(), score, definition.lowestFirst()).structureOf(side);
    this.ranking = ranking;
    this.index = new RankingSideTable(main, main.sibling(structure), score, scale);
    this.states = new MemberStateReader(index);
    this.updates = new SideTableUpdates(index, states);
    this.coverage = new SideTableCompleteness(session, index, states, ranking.addedAt());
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
  public RankingQuery reader(List<Column> selected, RequestEngine engine, TablePolicies sweeps) {
    return new RankingQuery(this, selected, new StaleEntryCleaner(index, states, engine, sweeps));
  }

  /** Prepares a rebuild, which goes on from where the last one stopped. Blocks. */
  public JobSteps rebuild(JobClient cluster, int rowsPerSecond) {
    CopyChecks checks = new CopyChecks(cluster.session());
    CopyChecks.upFront(
        () -> {
          RankingOpener.refuseMasks(index.main, index.score);
          checks.requireReadableAtAll(index.main.currentSchema());
          checks.requireWritable(index.side.structure().schema());
          return true;
        });
    awaitFollowed();
    long truncatedAt = coverage.lastTruncation();
    SideTableRebuild rebuild = new SideTableRebuild(index, states);
    return JobSteps.finishing(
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
