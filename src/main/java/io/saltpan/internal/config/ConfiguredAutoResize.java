package io.saltpan.internal.config;

import com.typesafe.config.ConfigObject;
import io.saltpan.AutoResize;
import io.saltpan.internal.layout.BucketRange;
import java.util.List;
import java.util.Optional;

/** Reads a table's section {@code auto-resize}. */
final class ConfiguredAutoResize {
  static final String SECTION = "auto-resize";

  private static final List<String> NAMES =
      List.of(
          "enabled",
          "writes-per-bucket",
          "max-buckets",
          "shrink-after",
          "report-only",
          "no-other-clients");

  private ConfiguredAutoResize() {}

  /** The settings, unless they are switched off. */
  static Optional<AutoResize> read(ConfigSetting whole) {
    if (!(whole.value() instanceof ConfigObject)) {
      throw whole.refuse(
          "needs a section, such as { writes-per-bucket = 2000 }. To switch it off, add enabled = false there.");
    }
    ConfigSection section = ConfigSection.of(whole).only(NAMES);
    if (!section.find("enabled").map(ConfigSetting::flag).orElse(true)) {
      return Optional.empty();
    }
    AutoResize settings =
        AutoResize.above(section.neededBy(whole, "writes-per-bucket").count(Integer.MAX_VALUE));
    ConfigSetting most = section.find("max-buckets").orElse(null);
    if (most != null) {
      settings = most.check(most.count(BucketRange.MAX_COUNT), settings::withMaxBuckets);
    }
    ConfigSetting wait = section.find("shrink-after").orElse(null);
    if (wait != null) {
      settings = wait.check(wait.duration(), settings::withShrinkAfter);
    }
    settings = isSet(section, "report-only") ? settings.reportingOnly() : settings;
    return Optional.of(isSet(section, "no-other-clients") ? settings.noOtherClients() : settings);
  }

  private static boolean isSet(ConfigSection section, String flag) {
    return section.find(flag).filter(ConfigSetting::flag).isPresent();
  }
}
