package io.saltpan.internal.config;

import io.saltpan.Periods;
import io.saltpan.internal.period.EpochFormat;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the settings of a table's entry that say how time is cut into periods. */
final class ConfiguredPeriods {
  private static final Pattern ISO_WEEK = Pattern.compile("(?i)(1\\s*)?iso[-_ ]?weeks?");
  private static final Pattern QUARTERS = Pattern.compile("(?i)(\\d{1,4})\\s*quarters?");

  private ConfiguredPeriods() {}

  static Periods read(ConfigSection entry, ConfigSetting length, ZoneId zone) {
    Periods periods = ofLength(length).in(zone);
    periods =
        entry
            .find("period-origin")
            .map(time -> time.instant(zone))
            .map(periods::from)
            .orElse(periods);
    periods =
        entry
            .find("time-format")
            .map(time -> epoch(time).orElseThrow(() -> notEpoch(time)).unit())
            .map(periods::timedByEpoch)
            .orElse(periods);
    ConfigSetting format = entry.find("period-format").orElse(null);
    return format == null ? periods : formatted(periods, format);
  }

  private static Periods ofLength(ConfigSetting length) {
    String text = length.unambiguous().text();
    Matcher quarters = QUARTERS.matcher(text);
    if (quarters.matches()) {
      return length.check(3 * Integer.parseInt(quarters.group(1)), Periods::months);
    } else if (ISO_WEEK.matcher(text).matches()) {
      return Periods.isoWeeks();
    } else if (text.matches("(?i).*iso.*|[a-z_ -]+")) {
      throw length.refuse(
          text
              + " is not a length, such as 10 minutes, 1 day, 1 month, 1 quarter, 1 year or iso-week.");
    }
    int months = length.wholeMonths();
    return months == 0
        ? length.check(length.duration(), Periods::every)
        : length.check(months, Periods::months);
  }

  private static Periods formatted(Periods periods, ConfigSetting format) {
    Optional<EpochFormat> epoch = epoch(format);
    if (epoch.isPresent()) {
      return periods.asEpoch(epoch.get().unit());
    }
    // No valid pattern starts with one of these words.
    if (format.text().matches("(?i)(epoch|unix|millis|seconds).*")) {
      throw notEpoch(format);
    }
    // Between curly quotes, the letter of a week or quarter would be read as a field.
    if (format.text().matches(".*[‘’][WQ][‘’].*")) {
      throw format.refuse("has curly quotes. Type straight ones, as in YYYY-'W'ww.");
    }
    return format.check(format.text(), periods::formatted);
  }

  /** Takes epoch_second, epochMillis, "epoch milliseconds" and the like. */
  private static Optional<EpochFormat> epoch(ConfigSetting setting) {
    return switch (setting.text().toLowerCase(Locale.ROOT).replaceAll("[-_ ]|s$", "")) {
      case "epochsecond" -> Optional.of(EpochFormat.SECONDS);
      case "epochmilli", "epochmillisecond" -> Optional.of(EpochFormat.MILLIS);
      default -> Optional.empty();
    };
  }

  private static IllegalArgumentException notEpoch(ConfigSetting setting) {
    return setting.refuse(
        "%s is neither epoch-seconds nor epoch-millis.".formatted(setting.text()));
  }
}
