package io.saltpan.docs;

import static io.saltpan.testing.Db.KEYSPACE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.spring.SaltpanAutoConfiguration;
import io.saltpan.testing.Db;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.io.ByteArrayResource;

/** Runs the examples of docs/configuration.md, with the files that it shows. */
class ConfigurationTest {
  private static CqlSession session;

  record Log(String severity, Instant eventTime, UUID eventId, UUID userId, String message) {}

  @BeforeAll
  static void createTheTable() {
    Db.SESSION.execute(
        """
        CREATE TABLE %s.severity_logs (
          severity text, day_bucket text, bucket int,
          event_time timestamp, event_id uuid, user_id uuid, message text,
          PRIMARY KEY ((severity, day_bucket, bucket), event_time, event_id))
        """
            .formatted(KEYSPACE));
    session = Cassandra.shared().sessionBuilder().withKeyspace(KEYSPACE).build();
  }

  @AfterAll
  static void closeTheSession() {
    session.close();
  }

  @Test
  void applicationConf(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("application.conf"), example("hocon"));
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader withFile = new URLClassLoader(new URL[] {folder.toUri().toURL()}, usual)) {
      Thread.currentThread().setContextClassLoader(withFile);

      Saltpan pan = Saltpan.builder(session).build();
      BucketedTable<Log> logs = pan.table("severity_logs", Log.class).open();

      try (pan) {
        assertAsDocumented(logs);
      }
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }
  }

  @Test
  void applicationYml() throws IOException {
    try (var spring = new AnnotationConfigApplicationContext()) {
      new YamlPropertySourceLoader()
          .load("application.yml", new ByteArrayResource(example("yaml").getBytes(UTF_8)))
          .forEach(spring.getEnvironment().getPropertySources()::addLast);
      spring.getBeanFactory().registerSingleton("session", session);
      spring.register(SaltpanAutoConfiguration.class);
      spring.refresh();

      assertAsDocumented(spring.getBean(Saltpan.class).table("severity_logs", Log.class).open());
    }
  }

  private static void assertAsDocumented(BucketedTable<Log> logs) {
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    Log log = new Log("ERROR", now, UUID.randomUUID(), null, "disk full");
    logs.put(log);

    assertThat(logs.query("ERROR").eq("event_time", now).first(10).items()).containsExactly(log);
    assertThat(logs.inspect("ERROR").buckets()).hasSize(16);
    assertThat(logs.inspect("INFO").buckets()).hasSize(4);
    assertThat(session.execute("SELECT TTL(message) FROM severity_logs").one().getInt(0))
        .isBetween(29 * 86_400, 30 * 86_400 + 1);
  }

  /** The page's first block in a language, moved to the tests' keyspace. */
  private static String example(String language) throws IOException {
    Matcher block =
        Pattern.compile("(?s)```" + language + "\\R(.*?)```")
            .matcher(Files.readString(Path.of("docs/configuration.md")));
    assertThat(block.find()).isTrue();
    return block.group(1).replace("monitoring_logs", KEYSPACE);
  }
}
