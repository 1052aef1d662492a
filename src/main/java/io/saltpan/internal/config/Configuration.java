package io.saltpan.internal.config;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigValue;
import io.saltpan.SaltpanException;
import org.jspecify.annotations.Nullable;

/** Loads the configuration's {@code saltpan} section, with the defaults from reference.conf. */
public final class Configuration {
  private static final String ROOT = "saltpan";
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  private Configuration() {}

  /** Reads {@code given}, or else application.conf and the system properties. */
  public static ConfigSection load(@Nullable Config given) {
    try {
      Config reference = reference();
      Config own = given == null ? ConfigFactory.load() : given;
      own.root().forEach(Configuration::refuseMisreadRoot);
      own.root().forEach(Configuration::refuseNearMiss);
      if (given != null && !given.root().containsKey(ROOT)) {
        throw new IllegalArgumentException(
            "%s: there is no section named saltpan. Check that the file exists, and pass the configuration that holds the section."
                .formatted(given.origin().description()));
      }
      Config all = own.withFallback(reference).resolve();
      // Not getValue, which would fail on null.
      ConfigSection section =
          ConfigSection.of(new ConfigSetting(ROOT, requireNonNull(all.root().get(ROOT))));
      ConfigSection defaults = ConfigSection.of(new ConfigSetting(ROOT, reference.getValue(ROOT)));
      return section.only(defaults.settings().keySet()).withDefaults(defaults);
    } catch (ConfigException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  private static Config reference() {
    Config reference =
        ConfigFactory.parseResources(Configuration.class, "/reference.conf")
            .withOnlyPath(ROOT)
            .resolve();
    if (!reference.hasPath(ROOT + ".table-defaults.max-ahead")) {
      throw new SaltpanException(
          "Saltpan's reference.conf is not on the class path. When merging jars, append their reference.conf files to one another.");
    }
    return reference;
  }

  /**
   * Files are read as UTF-8. A byte-order mark on a .properties file, or the zero bytes of UTF-16,
   * then become part of the root's name, and the settings under that name would be ignored.
   */
  private static void refuseMisreadRoot(String name, ConfigValue value) {
    ConfigSetting root = new ConfigSetting(ROOT, value);
    // If the first line is indented, the mark alone is its name and the rest is its value.
    boolean indented =
        name.equals(BYTE_ORDER_MARK) && String.valueOf(value.unwrapped()).startsWith(ROOT + ".");
    if (indented || name.equals(BYTE_ORDER_MARK + ROOT)) {
      throw root.refuse("the file starts with a byte-order mark. Save it as UTF-8 without a BOM.");
    } else if (name.contains("\0") && name.replaceAll("[\\x00\\uFFFD]", "").equals(ROOT)) {
      throw root.refuse("the file is in UTF-16. Save it as UTF-8 without a BOM.");
    }
  }

  /** Everything under a misspelt root would be ignored. */
  private static void refuseNearMiss(String name, ConfigValue value) {
    if (!name.equals(ROOT) && (Spelling.distance(name, ROOT) <= 1 || name.startsWith(ROOT + "."))) {
      throw new ConfigSetting('"' + name + '"', value)
          .refuse("there is no such section. The nearest is saltpan, with no other characters.");
    }
  }
}
