package io.saltpan.internal.config;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One section of the configuration, such as a table's entry, with its settings by name. */
public record ConfigSection(ConfigSetting whole, Map<String, ConfigSetting> settings) {

  /** How Spring's flat maps name an item of a list. */
  private static final Pattern ITEM = Pattern.compile("(.+)\\[(\\d+)]");

  static ConfigSection of(ConfigSetting whole) {
    if (whole.isBlank()) {
      return new ConfigSection(whole, Map.of());
    }
    if (!(whole.value() instanceof ConfigObject object)) {
      throw whole.refuse("needs a section of settings: { name = value }.");
    }
    Map<String, ConfigSetting> settings = new TreeMap<>();
    Map<String, ConfigValue> lists = new TreeMap<>();
    object.forEach(
        (name, value) -> {
          Matcher item = ITEM.matcher(name);
          if (item.matches()) {
            ConfigValue one = value.atKey(item.group(2)).root().withOrigin(value.origin());
            lists.merge(item.group(1), one, ConfigValue::withFallback);
          } else {
            settings.put(name, new ConfigSetting(whole.path() + "." + name, value));
          }
        });
    lists.forEach(
        (name, items) ->
            settings.merge(
                name, new ConfigSetting(whole.path() + "." + name, items), ConfigSection::either));
    return new ConfigSection(whole, settings);
  }

  /** Returns this section, unless it has a setting that is not among {@code names}. */
  ConfigSection only(Collection<String> names) {
    settings.forEach(
        (name, setting) -> {
          if (!names.contains(name)) {
            throw setting.unknown("setting", name, names);
          }
        });
    return this;
  }

  Optional<ConfigSetting> find(String name) {
    return Optional.ofNullable(settings.get(name)).filter(setting -> !setting.isNull());
  }

  /** A setting that has a default, though null may have replaced that. */
  public ConfigSetting get(String name) {
    return requireNonNull(settings.get(name), name);
  }

  /** The setting {@code name}, which must be present because the setting {@code user} is. */
  ConfigSetting neededBy(ConfigSetting user, String name) {
    return find(name).orElseThrow(() -> user.refuse("needs " + name + " as well."));
  }

  ConfigSection withDefaults(ConfigSection defaults) {
    Map<String, ConfigSetting> all = new TreeMap<>(defaults.settings);
    all.putAll(settings);
    return new ConfigSection(whole, all);
  }

  /** Joins this section with the same one under another spelling of its name. */
  ConfigSection and(ConfigSection other) {
    Map<String, ConfigSetting> all = new TreeMap<>(settings);
    other.settings.forEach((name, setting) -> all.merge(name, setting, ConfigSection::either));
    return new ConfigSection(whole, all);
  }

  /**
   * Chooses between two spellings of one setting: a system property wins. Typesafe Config does this
   * itself only if the paths are spelt alike.
   */
  private static ConfigSetting either(ConfigSetting one, ConfigSetting other) {
    if (isProperty(one) == isProperty(other)) {
      throw other.refuse(
          "is also set at %s, under another spelling. Spell both alike, or remove one."
              .formatted(one.origin()));
    }
    return isProperty(one) ? one : other;
  }

  private static boolean isProperty(ConfigSetting setting) {
    return setting.origin().equals("system properties");
  }
}
