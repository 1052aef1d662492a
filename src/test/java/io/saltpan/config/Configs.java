package io.saltpan.config;

import static io.saltpan.testing.Db.SESSION;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import java.time.Instant;
import java.util.Set;
import java.util.TreeSet;

/** What the tests of configuration share. */
final class Configs {
  static final String LOGS =
      """
      (severity text, day text, bucket int, at timestamp, id int, message text,
       PRIMARY KEY ((severity, day, bucket), at, id))
      """;

  record Log(String severity, Instant at, int id, String message) {}

  private Configs() {}

  /** A file named app.conf, in which KS and TABLE stand for the parts of a table's name. */
  static Config file(String table, String text) {
    return ConfigFactory.parseString(
        fill(table, text), ConfigParseOptions.defaults().setOriginDescription("app.conf"));
  }

  static String fill(String table, String text) {
    return text.replace("KS", Db.KEYSPACE).replace("TABLE", table.split("\\.", 2)[1]);
  }

  /** A file whose second and later lines are the table's settings. */
  static Config entry(String table, String settings) {
    return file(table, "saltpan.tables.KS.TABLE {\n" + settings + "\n}");
  }

  static Saltpan build(Config config) {
    return Saltpan.builder(SESSION).config(config).build();
  }

  /** The distinct values of a selector on the server, as text. */
  static Set<String> stored(String table, String selector, String condition) {
    String where = condition.isEmpty() ? "" : " WHERE " + condition + " ALLOW FILTERING";
    return new TreeSet<>(
        SESSION
            .execute("SELECT " + selector + " FROM " + table + where)
            .map(row -> String.valueOf(row.getObject(0)))
            .all());
  }
}
