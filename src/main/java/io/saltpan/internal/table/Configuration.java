package io.saltpan.internal.table;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigValue;
import io.saltpan.SaltpanException;
import org.jspecify.annotations.Nullable;

/** Loads the section {@code saltpan}, over the defaults in reference.conf. */
final class Configuration {
  private static final String ROOT = "saltpan";

  private Configuration() {}

  /** Reads {@code given}, or else application.conf and the system properties. */
  static Section load(@Nullable Config given) {
    try {
      Config reference = reference();
      Config own = given == null ? ConfigFactory.load() : given;
      own.root().forEach(Configuration::refuseNearMiss);
      if (given != null && !given.root().containsKey(ROOT)) {
        throw new IllegalArgumentException(
            "%s: there is no section named saltpan. Check that the file exists, and pass the configuration that holds the section."
                .formatted(given.origin().description()));
      }
      Config all = own.withFallback(reference).resolve();
      // Not getValue, which would fail on null.
      Section section = Section.of(new Setting(ROOT, requireNonNull(all.root().get(ROOT))));
      Section defaults = Section.of(new Setting(ROOT, reference.getValue(ROOT)));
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

  /** Everything under a misspelt root would be ignored. */
  private static void refuseNearMiss(String name, ConfigValue value) {
    if (!name.equals(ROOT) && (Spelling.distance(name, ROOT) <= 1 || name.startsWith(ROOT + "."))) {
      throw new Setting('"' + name + '"', value)
          .refuse("there is no such section. The nearest is saltpan, with no other characters.");
    }
  }
}
