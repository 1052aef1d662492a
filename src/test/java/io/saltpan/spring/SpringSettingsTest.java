package io.saltpan.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

/** How Spring's sources override each other and application.conf. */
class SpringSettingsTest {
  /** The first file wins. */
  private static Config of(String... files) throws IOException {
    return of(Map.of(), files);
  }

  private static Config of(Map<String, Object> variables, String... files) throws IOException {
    StandardEnvironment environment = new StandardEnvironment();
    String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
    environment
        .getPropertySources()
        .replace(name, new SystemEnvironmentPropertySource(name, variables));
    for (String yaml : files) {
      new YamlPropertySourceLoader()
          .load(yaml, new ByteArrayResource(yaml.getBytes(UTF_8)))
          .forEach(environment.getPropertySources()::addLast);
    }
    return SpringSettings.of(environment).getConfig("saltpan");
  }

  @Test
  void aProfileReplacesAListWholeAndKeepsTheOtherSettings() throws IOException {
    Config settings =
        of(
            "saltpan.tables.t: {buckets-for: [{key: C, buckets: 2}], spread-by: id}",
            "saltpan.tables.t: {buckets: 4, spread-by: [at, id], buckets-for: [{key: A, buckets: 8}, {key: B, buckets: 16}]}",
            "saltpan.tables:");

    assertThat(settings.getObject("tables.t").unwrapped())
        .isEqualTo(
            Map.of(
                "buckets", "4",
                "spread-by", "id",
                "buckets-for", Map.of("0", Map.of("key", "C", "buckets", "2"))));
  }

  @Test
  void aVariableOverridesASettingThatHasADefaultOrThatAFileNames() throws IOException {
    Config settings =
        of(
            Map.of(
                "SALTPAN_MAX_REQUESTS", "3",
                "SALTPAN_TABLEDEFAULTS_CACHEFOR", "2s",
                "SALTPAN_TABLES_KS_MY_LOGS_RETENTION", "9d"),
            "saltpan.tables.ks.my_logs: {retention: 7d, buckets: 4}");

    assertThat(settings.getInt("max-requests")).isEqualTo(3);
    assertThat(settings.hasPath("max")).isFalse();
    assertThat(settings.getString("table-defaults.cache-for")).isEqualTo("2s");
    assertThat(settings.getObject("tables.ks").unwrapped())
        .isEqualTo(Map.of("my_logs", Map.of("retention", "9d", "buckets", "4")));
  }

  @Test
  void applicationConfHoldsWhereSpringSaysNothing(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("application.conf"),
        "saltpan { max-requests = 1, tables.t.retention = 7d }");
    Files.writeString(
        folder.resolve("application.properties"),
        "#---\nspring.config.activate.on-profile=test\nsaltpan.tables.t.ttl=1s\n");
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    try (var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, before)) {
      thread.setContextClassLoader(loader);

      Config settings = of("saltpan.max-requests: ${NO_SUCH_VARIABLE:2}");

      assertThat(settings.getInt("max-requests")).isEqualTo(2);
      assertThat(settings.getObject("tables.t").unwrapped()).isEqualTo(Map.of("retention", "7d"));
    } finally {
      thread.setContextClassLoader(before);
    }
  }
}
