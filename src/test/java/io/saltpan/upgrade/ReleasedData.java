package io.saltpan.upgrade;

import static io.saltpan.testing.Db.SESSION;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Properties;

/**
 * Restores, on the shared node, tables that the first release wrote. {@link ReleasedLogs} and
 * {@link ReleasedRanking} list them, and the README beside their files says how they were made.
 */
final class ReleasedData {

  /** Fixed, because a cursor is valid only for the keyspace and table that it came from. */
  static final String KEYSPACE = "saltpan_released";

  /** What the clock of the writing instance showed. Rows are dated back from it. */
  static final Instant NOW = Instant.parse("2025-03-10T12:00:00Z");

  private ReleasedData() {}

  /** An instance set up as the one that wrote the data. With its clock, no row ever grows older. */
  static Saltpan.Builder builder(CqlSession session) {
    return Saltpan.builder(session)
        .clock(Clock.fixed(NOW, ZoneOffset.UTC))
        .layoutLease(Duration.ofMillis(500))
        .maxClockSkew(Duration.ofMillis(50));
  }

  /**
   * Replaces the keyspace by one with these tables, their side tables and their rows of {@code
   * saltpan_layouts}. Close all instances that use the keyspace first, and call {@link #drop} last.
   */
  static void restore(List<String> tables) {
    createEmptyKeyspace();
    run("saltpan_layouts");
    tables.forEach(ReleasedData::run);
  }

  static void drop() {
    SESSION.execute("DROP KEYSPACE IF EXISTS " + KEYSPACE);
  }

  /** A cursor that the release gave out, by its name in cursors.properties. */
  static String cursor(String name) {
    Properties cursors = new Properties();
    try {
      cursors.load(new StringReader(read("cursors.properties")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return requireNonNull(cursors.getProperty(name), name);
  }

  static void createEmptyKeyspace() {
    drop();
    SESSION.execute(
        "CREATE KEYSPACE %s WITH replication = %s".formatted(KEYSPACE, usualReplication()));
  }

  private static String usualReplication() {
    String cql = "SELECT toJson(replication) FROM system_schema.keyspaces WHERE keyspace_name = ?";
    return SESSION.execute(cql, Db.KEYSPACE).one().getString(0).replace('"', '\'');
  }

  private static void run(String table) {
    for (String statement : read(table + ".cql").split(";\\R+", 0)) {
      SESSION.execute(statement);
    }
  }

  private static String read(String file) {
    try (InputStream in = ReleasedData.class.getResourceAsStream(file)) {
      return new String(requireNonNull(in, file).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
