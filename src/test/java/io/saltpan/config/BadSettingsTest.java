package io.saltpan.config;

import static io.saltpan.config.Configs.LOGS;
import static io.saltpan.config.Configs.build;
import static io.saltpan.config.Configs.entry;
import static io.saltpan.config.Configs.file;
import static io.saltpan.config.Configs.fill;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.typesafe.config.ConfigFactory;
import io.saltpan.Saltpan;
import io.saltpan.config.Configs.Log;
import io.saltpan.testing.Db;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A mistake in the configuration is refused with its file, its line and the remedy. */
class BadSettingsTest {
  private static final String TABLE = Db.table(LOGS);
  private static final String VALID =
      "bucket-column = bucket, buckets = 4, period-column = day, time-column = at, period = 1d\n";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          retension = 30d                  | The nearest is retention.
          bucketColumn = bucket            | The nearest is bucket-column.
          retention = 30                   | 30 has no unit
          retention = "30"                 | 30 has no unit
          retention = 6m                   | minutes or months
          retention = 1 year               | Write it in days
          retention = -1d                  | is not from
          retention = 99999999999 days     | is not from
          retention = ""                   | is empty
          ttl = 3M                         | minutes or months
          ttl = 9000 days                  | 20 years
          period = 1                       | 1 has no unit
          period = 1m                      | minutes or months
          period = P1M2D                   | Write it in days
          period = 101 years               | 1 to 1,200 months
          period = -3 months               | 1 to 1,200 months
          period = 2 iso weeks             | 1 year or iso-week
          period-format = YYYY-’W’ww       | has curly quotes
          period-format = epoch            | neither epoch-seconds nor epoch-millis
          time-format = yyyyMMdd           | neither epoch-seconds nor epoch-millis
          period = daily                   | 1 day, 1 month
          period = 1500 ms                 | whole number of seconds
          period { width = 1d }            | a single value
          period-zone = Europe/Pariss      | The nearest is Europe/Paris.
          period-format = yyyy-bb          | Unknown pattern letter
          earliest = "01/02/2024"          | 2026-01-31
          earliest = "2024-01-02T10:00:00" | with its offset
          buckets = 0                      | from 1 to 1024
          buckets = 1025                   | from 1 to 1024
          buckets = 1.5                    | whole number
          buckets = sixteen                | whole number
          bucket-column = bukcet           | The nearest is bucket.
          time-column = id                 | The nearest is at.
          spread-by = "at, message"        | message is not one of
          spread-by = []                   | has no columns
          spread-by.1 = id                 | has no item 0
          buckets-for { ERROR = 64 }       | [ { key = ERROR, buckets = 64 } ]
          buckets-for = [{key=A, bucket=2}]| The nearest is buckets.
          buckets-for = [{key=A}]          | needs buckets as well
          fixed-layout = maybe             | true or false
          auto-resize = true               | writes-per-bucket = 2000
          auto-resize.max-buckets = 8      | needs writes-per-bucket
          auto-resize.writes-per-second = 9| The nearest is writes-per-bucket.
          auto-resize { writes-per-bucket = 9, max-buckets = 1 }  | from 2 to 1,024
          auto-resize { writes-per-bucket = 9, shrink-after = 60 }| 60 has no unit
          consistency = LOCAL_QOURUM       | The nearest is LOCAL_QUORUM.
          execution-profile = defualt      | The nearest is default.
          deadline = 2 days                | at most a day
          max-ahead = null                 | needs a value
          """)
  void ofATable(String line, String remedy) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> build(entry(TABLE, VALID + line)))
        .withMessageStartingWith("app.conf: 3: saltpan.tables." + TABLE + ".")
        .withMessageContaining(remedy);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          saltpan.max-request = 5                        | The nearest is max-requests.
          saltpan.max-queued = 20.000                    | whole number
          saltpan.layout-lease = 30                      | 30 has no unit
          saltpan.layout-lease = 2 hours                 | from 500 ms to 60 minutes
          saltpan.cache-bytes = lots                     | such as 64 MiB
          saltpan.table-defaults.max-ahed = 1m           | The nearest is max-ahead.
          saltpan.table-defaults.cache-for = 5           | 5 has no unit
          saltpan.table.KS.TABLE.retention = 1d          | The nearest is tables.
          saltpan.tables = [KS.TABLE]                    | needs a section
          saltpan.tables.KS.TABLE = 16                   | needs a section
          saltpan.tables.KS.TABLE_.retention = 1d        | no such table. The nearest is KS.TABLE.
          saltpan.tables.KSs.TABLE.retention = 1d        | no such table. The nearest is KS.TABLE.
          saltpan.tables."KS-TABLE".retention = 1d       | Write keyspace.table.
          saltpan.tables.TABLE.retention = 1d            | the session has no keyspace
          saltpan.tables.KS.TABLE.buckets = 4            | needs bucket-column as well
          saltpan.tables.KS.TABLE.period-zone = UTC      | needs period as well
          slatpan.tables.KS.TABLE.retention = 1d         | The nearest is saltpan
          Saltpan.max-requests = 5                       | The nearest is saltpan
          "saltpan.max-requests" = 5                     | The nearest is saltpan
          saltpan.max-requests = ${NOT_SET}              | Could not resolve
          saltpan.tables { KS.TABLE.ttl = 1d, "KS.TABLE".ttl = 2d } | is also set at app.conf: 2
          """)
  void elsewhere(String line, String remedy) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> build(file(TABLE, "\n" + line)))
        .withMessageStartingWith("app.conf: 2: ")
        .withMessageContaining(fill(TABLE, remedy));
  }

  @Test
  void aMissingFileIsNotTakenForAnEmptyOne(@TempDir Path folder) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> build(ConfigFactory.parseFile(folder.resolve("typo.conf").toFile())))
        .withMessageContainingAll("typo.conf", "no section named saltpan");
  }

  @Test
  void aKeyThatDoesNotFitIsRefusedAtOpenWithoutItsValue() {
    String table = Db.table("(k int, bucket int, id int, PRIMARY KEY ((k, bucket), id))");
    record Item(int k, int id) {}
    String rule =
        "bucket-column = bucket, buckets = 2\nbuckets-for = [{key = secret, buckets = 3}]";
    try (Saltpan pan = build(entry(table, rule))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> pan.table(table, Item.class).open())
          .withMessageContainingAll("app.conf: 3: ", "not a valid int")
          .withMessageNotContaining("secret");
    }
    try (Saltpan pan = build(entry(TABLE, VALID + "buckets-for = [{key = [A, B], buckets = 3}]"))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> pan.table(TABLE, Log.class).open())
          .withMessageContainingAll("app.conf: 3: ", "the key is (severity)");
    }
  }
}
