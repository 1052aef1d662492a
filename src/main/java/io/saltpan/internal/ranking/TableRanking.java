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
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One table's open ranking: it holds the side table, and creates its queries and rebuilds. */
public final class TableRanking {
  final RankingSideTable side;
  final SideTableUpdates updates;
  final SideTableCompleteness completeness;
  private final StoredRanking ranking;
  private final MemberStateReader states;

  TableRanking(
      CqlSession session,
      Table main,
      StoredRanking ranking,
      TableSchema schema,
      TableSchema actual) {
    RankingDefinition definition = ranking.definition();
    Column score = schema.column(definition.column());
    CeilingGrid grid =
        new CeilingGrid(
            score, new Codecs(main.name(), session.getContext()), definition.lowestFirst());
    KeyStructure structure =
        new SideTableSchema(main.structure(), score, definition.lowestFirst()).structureOf(actual);
    this.ranking = ranking;
    this.side = new RankingSideTable(main, main.sideTable(structure), score, grid);
    this.states = new MemberStateReader(side);
    this.updates = new SideTableUpdates(side, states);
    this.completeness = new SideTableCompleteness(session, side, states, ranking.addedAt());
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
    if (write.change() instanceof Change.Put put && !side.grid.isScore(side.scoreOf(put))) {
      TableName name = write.table().name();
      throw name.refuse(
          "the score %s is null or NaN, which has no rank. Give it a number, or delete the member."
              .formatted(side.score));
    }
    return write;
  }

  /** A query for these columns, which removes stale entries under the given policies. */
  public RankingQuery reader(List<Column> selected, RequestEngine engine, TablePolicies policies) {
    return new RankingQuery(this, selected, new StaleEntryCleaner(side, states, engine, policies));
  }

  /** Prepares a rebuild, which goes on from where the last one stopped. Blocks. */
  public JobSteps rebuild(JobClient client, int rowsPerSecond) {
    CopyChecks checks = new CopyChecks(client.session());
    CopyChecks.upFront(
        () -> {
          RankingOpener.refuseMasks(side.main, side.score);
          checks.requireReadableAtAll(side.main.currentSchema());
          checks.requireWritable(side.table.structure().schema());
          return true;
        });
    awaitFollowed();
    long truncatedAt = completeness.lastTruncation();
    SideTableRebuild rebuild = new SideTableRebuild(side, states);
    return JobSteps.finishing(
        Copier.ofAll(
            client, rebuild.source(), rebuild, completeness.checkpoint(truncatedAt), rowsPerSecond),
        () -> completeness.noteComplete(truncatedAt));
  }

  /** Waits until every instance ranks what it writes, so that a scan finds all that is unranked. */
  void awaitFollowed() {
    Table main = side.main;
    StoredRanking stored = main.layout().ranking();
    if (stored != null && !stored.isKnownToAll()) {
      main.catalog().apply(new LayoutEdit.AddRanking(main.name(), definition(), ranking.addedAt()));
    }
  }
}
