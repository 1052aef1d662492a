package io.saltpan.upgrade;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.upgrade.ReleasedLogs.ERRORS;
import static io.saltpan.upgrade.ReleasedLogs.INFOS;
import static io.saltpan.upgrade.ReleasedRanking.CATEGORY;
import static io.saltpan.upgrade.ReleasedRanking.CREPT;
import static io.saltpan.upgrade.ReleasedRanking.DELETED;
import static io.saltpan.upgrade.ReleasedRanking.PRODUCTS;
import static io.saltpan.upgrade.ReleasedRanking.WITH_TTL;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Query;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.upgrade.ReleasedLogs.Log;
import io.saltpan.upgrade.ReleasedRanking.Product;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Wrote the files that {@link ReleasedData} restores, into the folder that is its argument. It must
 * run on the release's classes: see the README beside those files.
 */
final class ReleasedDataWriter {

  /** Stands for the death of the process that runs a resize. */
  private static final class Crash extends RuntimeException {}

  private final List<String> cursors = new ArrayList<>();

  public static void main(String[] args) throws IOException {
    new ReleasedDataWriter().writeTo(Path.of(args[0]));
  }

  private void writeTo(Path folder) throws IOException {
    ReleasedData.createEmptyKeyspace();
    try (Saltpan pan = ReleasedData.builder(SESSION).build()) {
      for (ReleasedLogs table : ReleasedLogs.values()) {
        fill(table, pan);
        Files.writeString(folder.resolve(table.table() + ".cql"), dump(table.table()));
      }
      for (ReleasedRanking table : ReleasedRanking.values()) {
        fill(table, pan);
        Files.writeString(
            folder.resolve(table.table() + ".cql"),
            dump(table.table()) + dump(table.table() + "_ranking"));
      }
    }
    Files.writeString(
        folder.resolve("saltpan_layouts.cql"), new CqlDump("saltpan_layouts").createTable());
    Files.write(folder.resolve("cursors.properties"), cursors);
  }

  private static String dump(String table) {
    CqlDump dump = new CqlDump(table);
    return dump.createTable()
        + new CqlDump("saltpan_layouts").rows("WHERE table_name = '" + table + "'")
        + dump.rows("");
  }

  private void fill(ReleasedLogs table, Saltpan pan) {
    create(table);
    if (table == ReleasedLogs.ADOPTED) {
      try (Saltpan earlier = ReleasedData.builder(SESSION).build()) {
        table.describe(earlier).fixedLayout().open().putAll(ERRORS);
      }
    }
    BucketedTable<Log> logs = table.describe(pan).open();
    List<Log> early = ERRORS.subList(3, ERRORS.size());
    Log deleted = ReleasedLogs.log("ERROR", 20);
    logs.putAll(early);
    logs.putAll(INFOS);
    logs.put(deleted);

    switch (table) {
      case RESIZED -> {
        logs.resize(3).allKeys().allPeriods().run();
        logs.resize(6).forKey("ERROR").run();
      }
      case ANNOUNCED -> crashIn("announced", table.table(), logs.resize(6).allKeys().allPeriods());
      case COPYING, COPYING_TOO ->
          crashIn("copying", table.table(), logs.resize(6).allKeys().allPeriods());
      case SWITCHED -> crashIn("switched", table.table(), logs.resize(6).allKeys().allPeriods());
      default -> {}
    }
    ERRORS.subList(0, 3).forEach(logs::put);
    logs.delete(deleted.severity(), deleted.at(), deleted.id());

    Query<Log> errors = logs.query("ERROR");
    keepCursors(table.table() + ".forward", errors);
    keepCursors(table.table() + ".reversed", errors.reversed());
    keepCursors(table.table() + ".two-keys", errors.orKey("INFO"));
  }

  private static void create(ReleasedLogs table) {
    String columns =
        switch (table) {
          case PLAIN -> "PRIMARY KEY (severity, at, id)";
          case PERIODS_ONLY -> "day text, PRIMARY KEY ((severity, day), at, id)";
          case OWN_FUNCTION, RANDOM_BUCKETS ->
              "bucket int, PRIMARY KEY ((severity, bucket), at, id)";
          default -> "day text, bucket int, PRIMARY KEY ((severity, day, bucket), at, id)";
        };
    SESSION.execute(
        """
        CREATE TABLE %s (severity text, at timestamp, id int, message text, %s)
        WITH CLUSTERING ORDER BY (at DESC, id DESC)
        """
            .formatted(table.qualifiedName(), columns));
  }

  /** Both cursors name the gap between the fifth row and the sixth. */
  private void keepCursors(String name, Query<Log> query) {
    String next = query.first(5).nextCursor().orElseThrow();
    cursors.add(name + ".next=" + next);
    cursors.add(name + ".previous=" + query.after(next).first(5).previousCursor().orElseThrow());
  }

  private void fill(ReleasedRanking table, Saltpan pan) {
    SESSION.execute(
        """
        CREATE TABLE %s (category text, bucket int, id int, sales int, name text,
          PRIMARY KEY ((category, bucket), id))
        """
            .formatted(table.qualifiedName()));
    Ranking<Product> ranking = table.open(pan);
    for (Product product : CREPT) {
      for (int behind = 40; behind > 0; behind--) {
        ranking.put(ReleasedRanking.product(product.id(), product.sales() - behind));
      }
    }
    Product late = CREPT.get(0);
    ranking.putAll(PRODUCTS.stream().filter(product -> !product.equals(late)).toList());
    ranking.with(CallOptions.none().withTtl(Duration.ofDays(30))).put(WITH_TTL);
    ranking.put(DELETED);
    ranking.delete(CATEGORY, DELETED.id());

    switch (table) {
      case RANKING_ANNOUNCED -> crashIn("announced", table.table(), ranking.resize(5).allKeys());
      case RANKING_COPYING -> crashIn("copying", table.table(), ranking.resize(5).allKeys());
      case RANKING_SWITCHED -> crashIn("switched", table.table(), ranking.resize(5).allKeys());
      default -> {}
    }
    ranking.put(late);

    cursors.add(
        table.table() + ".next=" + ranking.query(CATEGORY).first(3).nextCursor().orElseThrow());
  }

  /** A copy is made slow, so that it has stored a checkpoint by the time that it stops. */
  private static void crashIn(String phase, String table, Resize resize) {
    boolean midCopy = phase.equals("copying");
    Job job =
        (midCopy ? resize.rowsPerSecond(2) : resize)
            .onProgress(
                progress -> {
                  if (phase.equals(storedPhase(table)) && (!midCopy || progress.rows() >= 6)) {
                    throw new Crash();
                  }
                });
    assertThatExceptionOfType(Crash.class).isThrownBy(job::run);
  }

  /** Progress reports cannot tell a resize that is only proposed from one that is announced. */
  private static String storedPhase(String table) {
    String cql = "SELECT phase FROM %s.saltpan_layouts WHERE table_name = ?";
    return SESSION.execute(cql.formatted(ReleasedData.KEYSPACE), table).one().getString(0);
  }
}
