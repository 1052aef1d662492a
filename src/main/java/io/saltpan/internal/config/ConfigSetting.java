package io.saltpan.internal.config;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import com.typesafe.config.ConfigValueType;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * One value in the configuration, with strict conversions whose errors name its file and line. Any
 * value may be a string, since system properties and Spring's maps hold nothing else.
 */
public record ConfigSetting(String path, ConfigValue value) {
  private static final String WRAPPER_KEY = "value";

  IllegalArgumentException refuse(String problem) {
    return new IllegalArgumentException(
        origin() + ": " + SuspectText.visible(path + ": " + problem));
  }

  IllegalArgumentException unknown(String kind, String typed, Collection<String> valid) {
    return refuse(
        "there is no %s %s. The nearest is %s."
            .formatted(kind, typed, Spelling.nearest(typed, valid)));
  }

  /** The file and line, or the kind of source. */
  String origin() {
    return value.origin().description();
  }

  /** Uses a value from this setting, and adds the setting's file, line and path to a refusal. */
  <V, R> R check(V read, Function<V, R> use) {
    try {
      return use.apply(read);
    } catch (IllegalArgumentException | DateTimeException e) {
      throw refuse(String.valueOf(e.getMessage()));
    }
  }

  boolean isNull() {
    return value.valueType() == ConfigValueType.NULL;
  }

  /** Spring gives an empty list or section as an empty string. */
  boolean isBlank() {
    return isNull() || value.unwrapped().equals("");
  }

  /** The value as it was typed: the number 007 keeps its zeros. */
  String verbatim() {
    String text;
    try {
      text = value.atKey(WRAPPER_KEY).getString(WRAPPER_KEY);
    } catch (ConfigException e) {
      throw refuse(isNull() ? "needs a value." : "needs a single value, not a list or section.");
    }
    SuspectText.refuseWrongEncoding(this, text);
    return text;
  }

  String text() {
    String text = verbatim().strip();
    if (text.isEmpty()) {
      throw refuse("is empty. Give it a value, or remove it.");
    }
    return text;
  }

  /** A list, in any of the forms that sources give one. A single value is a list of one. */
  List<ConfigSetting> list() {
    List<ConfigSetting> items = new ArrayList<>();
    if (value instanceof ConfigList list) {
      list.forEach(item -> items.add(new ConfigSetting(path + "." + items.size(), item)));
    } else if (value instanceof ConfigObject object
        && object.keySet().stream().anyMatch(ConfigSetting::isIndex)) {
      while (items.size() < object.size()) {
        ConfigValue item = object.get(Integer.toString(items.size()));
        if (item == null) {
          throw refuse(
              "has no item %d. Give the whole list, numbered from 0.".formatted(items.size()));
        }
        items.add(new ConfigSetting(path + "." + items.size(), item));
      }
    } else {
      items.add(this);
    }
    return items;
  }

  private static boolean isIndex(String name) {
    return name.matches("\\d+");
  }

  boolean flag() {
    try {
      return lowerCase().getBoolean(WRAPPER_KEY);
    } catch (ConfigException e) {
      throw not("true or false");
    }
  }

  /** A whole number from 1 to {@code most}. Typesafe Config would cut 1.5 to 1. */
  public int count(int most) {
    long count = text().matches("\\d{1,18}") ? Long.parseLong(text()) : 0;
    if (count < 1 || count > most) {
      throw not("a whole number from 1 to " + most);
    }
    return (int) count;
  }

  public long bytes() {
    long bytes;
    try {
      bytes = value.atKey(WRAPPER_KEY).getBytes(WRAPPER_KEY);
    } catch (ConfigException | IllegalArgumentException e) {
      bytes = 0;
    }
    if (bytes < 1) {
      throw not("a positive size, such as 64 MiB");
    }
    return bytes;
  }

  public Duration duration(Duration least, Duration most) {
    Duration duration = duration();
    if (duration.compareTo(least) < 0 || duration.compareTo(most) > 0) {
      throw not("from %s to %s".formatted(inWords(least), inWords(most)));
    }
    return duration;
  }

  Duration duration() {
    TemporalAmount amount = amount();
    if (amount instanceof Period period) {
      if (period.toTotalMonths() != 0) {
        throw not("a fixed length, since months and years vary. Write it in days");
      }
      return Duration.ofDays(period.get(ChronoUnit.DAYS));
    }
    return Duration.from(amount);
  }

  /** The months in a length of only months and years, or else zero. */
  int wholeMonths() {
    return amount() instanceof Period period
            && period.minusMonths(period.getMonths()).minusYears(period.getYears()).isZero()
        ? (int) Math.max(-1, Math.min(Integer.MAX_VALUE, period.toTotalMonths()))
        : 0;
  }

  /** Refuses the unit m: a retention of "6m", meant as months, would lose rows in minutes. */
  ConfigSetting unambiguous() {
    if (text().matches("(?i)[\\d.]+\\s*m")) {
      throw refuse(
          "the m in %s could mean minutes or months. Spell the unit out.".formatted(text()));
    }
    return this;
  }

  private TemporalAmount amount() {
    String text = text().toUpperCase(Locale.ROOT);
    // Typesafe Config would take a number without a unit for milliseconds.
    if (text.matches("[-+]?[\\d.]+(E[-+]?\\d+)?") && !text.equals("0")) {
      throw refuse(
          "%1$s has no unit. Write %1$s seconds or %1$s days, for example.".formatted(text));
    }
    try {
      if (text.startsWith("P")) {
        return text.contains("T") ? Duration.parse(text) : Period.parse(text);
      }
      return lowerCase().getTemporal(WRAPPER_KEY);
    } catch (ConfigException | DateTimeException | ArithmeticException e) {
      throw not("a number with one unit, such as 500 ms, 30 seconds, 10 minutes, 1 day or 1 month");
    }
  }

  /** A time with its offset, or a date for the start of that day in {@code zone}. */
  Instant instant(ZoneId zone) {
    try {
      return text().contains(":")
          ? OffsetDateTime.parse(text().replace(' ', 'T')).toInstant()
          : LocalDate.parse(text()).atStartOfDay(zone).toInstant();
    } catch (DateTimeException e) {
      throw refuse(
          "needs a date, or a time with its offset: 2026-01-31 or \"2026-01-31T09:00:00Z\".");
    }
  }

  private Config lowerCase() {
    return ConfigValueFactory.fromAnyRef(text().toLowerCase(Locale.ROOT)).atKey(WRAPPER_KEY);
  }

  private IllegalArgumentException not(String wanted) {
    return refuse("%s is not %s.".formatted(text(), wanted));
  }

  private static String inWords(Duration duration) {
    if (duration.toDays() > 0) {
      return duration.toDays() + " days";
    }
    return duration.toMinutes() > 0
        ? duration.toMinutes() + " minutes"
        : duration.toMillis() + " ms";
  }
}
