package io.saltpan.config;

import static io.saltpan.config.Configs.build;
import static io.saltpan.config.Configs.entry;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.FileSystemResource;

/** However a file was typed or saved, a key gets its count, or the refusal names the cause. */
class FileFormsTest {
  private final String table =
      Db.table("(site text, bucket int, id int, PRIMARY KEY ((site, bucket), id))");
  private static final int OWN_COUNT = 9;
  private static final String BOM = "\uFEFF";

  record Item(String site, int id) {}

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"Dépôt Nord", "«CAFÉ»", "倉庫\u3000北", "👨\u200D🔬", "l'est", "Bay #5"})
  void anOrdinaryKeyGetsItsCount(String key) throws IOException {
    assertThat(bucketsOf(key, saved("a.properties", properties(key), UTF_8))).isEqualTo(OWN_COUNT);
    assertThat(bucketsOf(key, saved("a.conf", BOM + hocon(key), UTF_8))).isEqualTo(OWN_COUNT);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Nord ", "Nord\tSud", "Nord # 5"})
  void whatHoconQuotesIsPartOfTheKey(String key) throws IOException {
    Config config = saved("a.conf", hocon(key.replace("\t", "\\t")), UTF_8);

    assertThat(bucketsOf(key, config)).isEqualTo(OWN_COUNT);
  }

  static List<Arguments> lookalikesInAnySource() {
    return List.of(
        arguments("Nord\u00A0Est", "no-break space"),
        arguments("Nord\u200B", "invisible character"),
        arguments("Nord De\u0301po\u0302t", "NFD"),
        arguments("'Nord'", "in quotes"));
  }

  static List<Arguments> lookalikesInProperties() {
    return List.of(
        arguments("Nord ", "white space"),
        arguments("Nord\t", "white space"),
        arguments("\"Nord\"", "in quotes"),
        arguments("Nord\\temp", "single backslash"),
        arguments("Nord # the busiest", "comment"));
  }

  @ParameterizedTest
  @MethodSource({"lookalikesInAnySource", "lookalikesInProperties"})
  void aLookalikeKeyInPropertiesIsRefused(String typed, String cause) throws IOException {
    assertConfigRefused(
        saved("a.properties", properties(typed), UTF_8), "buckets-for.0.key", cause);
  }

  @ParameterizedTest
  @MethodSource("lookalikesInAnySource")
  void aLookalikeKeyInHoconIsRefused(String typed, String cause) throws IOException {
    assertConfigRefused(saved("a.conf", hocon(typed), UTF_8), "a.conf: 3", cause);
  }

  @Test
  void aFileSavedAsLatin1IsRefused() throws IOException {
    String key = "Dépôt Nord";

    assertConfigRefused(saved("a.conf", hocon(key), ISO_8859_1), "a.conf: 3", "not UTF-8");
    assertConfigRefused(saved("a.properties", properties(key), ISO_8859_1), "key", "not UTF-8");
  }

  @Test
  void utf8ThatSpringReadAsLatin1IsRefused() throws IOException {
    assertConfigRefused(readBySpring(properties("Dépôt Nord")), "read as Latin-1", "escapes");

    Config escaped = readBySpring(properties("D\\u00e9p\\u00f4t Nord"));
    assertThat(bucketsOf("Dépôt Nord", escaped)).isEqualTo(OWN_COUNT);
  }

  @Test
  void aByteOrderMarkIsRefusedOnlyWhereItHidesASetting() throws IOException {
    assertConfigRefused(
        saved("a.properties", BOM + properties("Nord"), UTF_8), "a.properties", "byte-order mark");
    assertConfigRefused(
        saved("a.properties", BOM + " " + properties("Nord"), UTF_8), "byte-order mark");

    Config commented = saved("a.properties", BOM + "# Sites\n" + properties("Nord"), UTF_8);
    assertThat(bucketsOf("Nord", commented)).isEqualTo(OWN_COUNT);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
  void propertiesSavedAsUtf16AreRefused(Charset charset) throws IOException {
    assertConfigRefused(saved("a.properties", BOM + properties("Nord"), charset), "UTF-16");
  }

  @Test
  void aRefusalShowsCharactersThatCannotBeSeen() {
    assertConfigRefused(
        entry(table, "bucket-column = bucket, buckets = \"4\u200B\""), "4\\u200B is not");
  }

  private String properties(String key) {
    return """
        %1$s.bucket-column=bucket
        %1$s.buckets=2
        %1$s.fixed-layout=true
        %1$s.buckets-for.0.key=%2$s
        %1$s.buckets-for.0.buckets=%3$d
        """
        .formatted("saltpan.tables." + table, key, OWN_COUNT);
  }

  private String hocon(String key) {
    return """
        saltpan.tables.%s {
          bucket-column = bucket, buckets = 2, fixed-layout = true
          buckets-for = [ { key = "%s", buckets = %d } ]
        }
        """
        .formatted(table, key, OWN_COUNT);
  }

  private Config saved(String name, String text, Charset charset) throws IOException {
    return ConfigFactory.parseFile(Files.writeString(folder.resolve(name), text, charset).toFile());
  }

  private Config readBySpring(String text) throws IOException {
    Path file = Files.writeString(folder.resolve("application.properties"), text);
    StandardEnvironment environment = new StandardEnvironment();
    new PropertiesPropertySourceLoader()
        .load("application.properties", new FileSystemResource(file))
        .forEach(environment.getPropertySources()::addLast);
    Map<String, String> settings =
        Binder.get(environment).bind("saltpan", Bindable.mapOf(String.class, String.class)).get();
    return ConfigFactory.parseMap(settings).atKey("saltpan");
  }

  private int bucketsOf(String key, Config config) {
    try (Saltpan pan = build(config)) {
      return pan.table(table, Item.class).open().inspect(key).buckets().size();
    }
  }

  private void assertConfigRefused(Config config, String... words) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> bucketsOf("Nord", config))
        .withMessageContainingAll(words)
        .withMessageNotContaining("Nord");
  }
}
