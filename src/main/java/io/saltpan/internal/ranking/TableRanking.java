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
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Write;
import org.jspecify.annotations.Nullable;

/** One table's open ranking: it holds the side table, and creates its queries and rebuilds. */
public final class TableRanking {
  final RankingSideTable side;
  final SideTableUpdates updates;
  final SideTableCompleteness completeness;
  private final StoredRanking ranking;
  private final AddsTable adds;
  private final ScoreLookup scores;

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
    this.adds = new AddsTable(main, score);
    this.scores = new ScoreLookup(side, adds);
    this.updates = new SideTableUpdates(side, adds);
    this.completeness = new SideTableCompleteness(session, side, ranking.addedAt());
  }

  static SaltpanException removed(Table table) {
    return new SaltpanException(
        table.name() + ": its ranking's side table was dropped. Open the ranking again.");
  }

  public RankingDefinition definition() {
    return ranking.definition();
  }

  public Column score() {
    return side.score;
  }

  public AddsTable adds() {
    return adds;
  }

  public ScoreLookup scores() {
    return scores;
  }

  boolean isFor(@Nullable StoredRanking other) {
    return other != null
        && other.addedAt() == ranking.addedAt()
        && other.definition().equals(definition());
  }

  /** Refuses a put without a score. */
  public Write requireScore(Write write) {
    if (write.change() instanceof Change.Put put && side.scoreOf(put) == null) {
      throw side.main.refuse(
          "the score %s is null or NaN, which has no rank. Give it a number, or delete the member."
              .formatted(side.score));
    }
    return write;
  }

  /** Refuses an update that clears the score. */
  public Write requireScoreIfSet(Write write) {
    return replacesScore(write) ? requireScore(write) : write;
  }

  public boolean replacesScore(Write write) {
    return side.replacesScore(write);
  }

  /** Refuses a caller's own timestamps for puts, once the ranking takes adds. */
  public void requireNoAdds() {
    if (adds.exists()) {
      throw SideTableUpdates.ownTimestampRefusal(side.main);
    }
  }

  /** Prepares a rebuild, which goes on from where the last one stopped. Blocks. */
  public JobSteps rebuild(JobClient client, int rowsPerSecond) {
    CopyChecks checks = new CopyChecks(client.session());
    CopyChecks.upFront(
        () -> {
          RankingOpener.refuseMasks(side.main, side.score);
          checks.requireReadableAtAll(side.main.currentSchema());
          checks.requireWritable(side.table.structure().schema());
        });
    awaitKnownToAll();
    long truncatedAt = completeness.lastTruncation();
    SideTableRebuild rebuild = new SideTableRebuild(side);
    return JobSteps.finishing(
        Copier.ofAll(
            client, rebuild.source(), rebuild, completeness.checkpoint(truncatedAt), rowsPerSecond),
        () -> completeness.noteComplete(truncatedAt));
  }

  /** Waits until every instance ranks what it writes, so that a scan finds all that is unranked. */
  void awaitKnownToAll() {
    Table main = side.main;
    StoredRanking stored = main.layout().ranking();
    if (stored != null && !stored.isKnownToAll()) {
      main.catalog().apply(new LayoutEdit.AddRanking(main.name(), definition(), ranking.addedAt()));
    }
  }
}
