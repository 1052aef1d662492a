package io.saltpan.spring;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Reads the settings under {@code saltpan} in Spring's environment, over application.conf. */
final class SpringSettings {
  private static final String ROOT = "saltpan";

  /** Matches the name of a list, and what follows that in the names of its items. */
  private static final Pattern ITEM = Pattern.compile("(\\.(?:buckets-for|spread-by))[.\\[].*");

  private SpringSettings() {}

  static Config of(Environment environment) {
    Config files = ConfigFactory.load(files());
    return ConfigFactory.parseMap(flat(environment, files), "Spring's environment")
        .atKey(ROOT)
        .withFallback(files);
  }

  /**
   * Binds each source by itself. Bound together, a profile's list would keep the later items of a
   * longer list that it overrides.
   */
  private static Map<String, String> flat(Environment environment, Config files) {
    var placeholders = new PropertySourcesPlaceholdersResolver(environment);
    Map<ConfigurationPropertySource, Map<String, String>> sources = new LinkedHashMap<>();
    Set<String> known = new HashSet<>();
    addNames("", files.root().get(ROOT), known);
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      new Binder(List.of(source), placeholders)
          .bind(ROOT, Bindable.mapOf(String.class, String.class))
          .ifBound(found -> sources.put(source, found));
      if (!isVariables(source)) {
        known.addAll(sources.getOrDefault(source, Map.of()).keySet());
      }
    }
    Map<String, String> settings = new HashMap<>();
    sources.forEach(
        (source, found) -> {
          Set<String> taken =
              settings.keySet().stream()
                  .map(SpringSettings::withoutItem)
                  .collect(Collectors.toSet());
          found.forEach(
              (given, value) -> {
                String name = isVariables(source) ? spelt(given, known) : given;
                if (!taken.contains(withoutItem(name))) {
                  settings.put(name, value);
                }
              });
        });
    // Spring gives a section that one file leaves empty as an empty text.
    Set<String> names = Set.copyOf(settings.keySet());
    settings
        .entrySet()
        .removeIf(
            entry ->
                entry.getValue().isEmpty()
                    && names.stream().anyMatch(name -> name.startsWith(entry.getKey() + ".")));
    return settings;
  }

  private static void addNames(String prefix, @Nullable ConfigValue value, Set<String> names) {
    if (value instanceof ConfigObject section) {
      section.forEach(
          (name, inner) -> {
            names.add(prefix + name);
            addNames(prefix + name + ".", inner, names);
          });
    }
  }

  private static boolean isVariables(ConfigurationPropertySource source) {
    return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
  }

  /**
   * The one known name that an environment variable means, since it cannot tell dots, dashes and
   * underscores apart. Any other stays as it is, to be refused if it is no setting.
   */
  private static String spelt(String variable, Set<String> known) {
    List<String> meant =
        known.stream().filter(name -> letters(name).equalsIgnoreCase(letters(variable))).toList();
    return meant.size() == 1 ? meant.get(0) : variable;
  }

  private static String letters(String name) {
    return name.replaceAll("[-._]", "");
  }

  private static String withoutItem(String name) {
    return ITEM.matcher(name).replaceFirst("$1");
  }

  /**
   * Leaves out application.properties, which is Spring's: Typesafe Config would also read the
   * sections of profiles that are not active.
   */
  private static Config files() {
    return ConfigFactory.parseApplicationReplacement()
        .orElseGet(
            () ->
                ConfigFactory.parseResources("application.conf")
                    .withFallback(ConfigFactory.parseResources("application.json")));
  }
}
