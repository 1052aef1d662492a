package io.saltpan.cli;

import io.saltpan.BucketedTable;
import io.saltpan.Ranking;
import io.saltpan.internal.layout.RankingDefinition;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Ranks every row of a ranked table. */
@Command(
    name = "rebuild",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Ranks every row of a ranking, as after a restore or writes by plain CQL.",
    footer = {"", "Example:", "  rebuild shop.products --rows-per-second 5000"})
final class RebuildCommand extends ChangeCommand {
  @Mixin RateOption rate;

  @Override
  void run(StoredTable stored) {
    RankingDefinition by =
        stored
            .ranking()
            .orElseThrow(
                () -> stored.name.refuse("it has no ranking. A service has to open one first."));
    int rowsPerSecond = rate.rowsPerSecond();
    BucketedTable<?> table = stored.open();
    RowEstimate rows = RowEstimate.of(List.of(() -> table.scan().stream().map(row -> true)));
    Schedule schedule = Schedule.of("copying", Schedule.toCopy(rows.rows(), rowsPerSecond));
    confirm(
        List.of(
            "This rebuilds the ranking of %s by %s, while it is in use."
                .formatted(stored.name, by.column()),
            rows.describe("ranks", schedule.total())));
    // Opening a ranking may write its notes, so it waits for the confirmation.
    Ranking<?> ranking =
        by.lowestFirst()
            ? stored.builder().openRankingLowestFirst(by.column())
            : stored.builder().openRanking(by.column());
    long ranked =
        runJob(
            listener -> ranking.rebuild().rowsPerSecond(rowsPerSecond).onProgress(listener).run(),
            schedule,
            "Go on with: " + commandLine("rebuild") + rate.asOption());
    finish(
        stored,
        true,
        ranked,
        String.format(Locale.ROOT, "the ranking is rebuilt from %,d rows.", ranked));
  }
}
