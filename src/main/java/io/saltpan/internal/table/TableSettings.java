package io.saltpan.internal.table;

import com.datastax.oss.driver.api.core.DefaultConsistencyLevel;
import io.saltpan.CallOptions;
import io.saltpan.Periods;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.SaltDefinition;
import io.saltpan.internal.layout.TableDefinition;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableSchema;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table's settings in the configuration, read and checked once. Its builder starts from them.
 */
final class TableSettings {
  static final List<String> SHARED =
      List.of(
          "max-ahead",
          "cache-for",
          "fixed-layout",
          "deadline",
          "consistency",
          "execution-profile",
          "nulls-unset");
  private static final List<String> SALT = List.of("bucket-column", "buckets");
  private static final List<String> PERIOD =
      List.of(
          "period",
          "period-column",
          "time-column",
          "period-zone",
          "period-origin",
          "period-format");
  private static final List<String> OTHER =
      List.of("buckets-for", "spread-by", "earliest", "retention", "ttl", "one-row-per-instant");
  private static final List<String> ALL =
      Stream.of(SHARED, SALT, PERIOD, OTHER).flatMap(List::stream).toList();

  private final Section section;
  private TableDefinition definition = TableDefinition.PLAIN;
  private @Nullable Duration cacheFor;
  private boolean fixedLayout;
  private boolean oneRowPerInstant;
  private CallOptions options = CallOptions.none();

  private TableSettings(Section section) {
    this.section = section.only(ALL);
  }

  /** Those of a table that has no entry. */
  static TableSettings shared(Section defaults) {
    TableSettings settings = new TableSettings(defaults);
    settings.readLimits();
    settings.readOptions();
    return settings;
  }

  static TableSettings of(Section entry, TableSchema schema) {
    TableSettings settings = shared(entry);
    settings.readSalt(schema);
    settings.readTime(schema);
    return settings;
  }

  TableDefinition definition() {
    return definition;
  }

  HandleSettings handle() {
    return new HandleSettings(cacheFor, oneRowPerInstant, fixedLayout, options);
  }

  private void readLimits() {
    Duration most = TableSpec.MAX_DURATION;
    definition = definition.withMaxAhead(section.get("max-ahead").duration(Duration.ZERO, most));
    define(
        "retention",
        kept -> kept.unambiguous().duration(Duration.ofSeconds(1), most),
        TableDefinition::withRetention);
    cacheFor =
        section.find("cache-for").map(age -> age.duration(Duration.ofMillis(1), most)).orElse(null);
    fixedLayout = section.find("fixed-layout").filter(Setting::flag).isPresent();
    oneRowPerInstant = section.find("one-row-per-instant").filter(Setting::flag).isPresent();
  }

  private void readOptions() {
    option("ttl", ttl -> ttl.unambiguous().duration(), CallOptions::withTtl);
    option("deadline", Setting::duration, CallOptions::withDeadline);
    option("consistency", TableSettings::consistency, CallOptions::withConsistency);
    option("execution-profile", Setting::text, CallOptions::withExecutionProfile);
    option("nulls-unset", Setting::flag, CallOptions::withNullsUnset);
  }

  private static DefaultConsistencyLevel consistency(Setting setting) {
    List<String> levels = Arrays.stream(DefaultConsistencyLevel.values()).map(Enum::name).toList();
    String level = setting.text().toUpperCase(Locale.ROOT).replace('-', '_');
    if (!levels.contains(level)) {
      throw setting.unknown("consistency level", setting.text(), levels);
    }
    return DefaultConsistencyLevel.valueOf(level);
  }

  private void readSalt(TableSchema schema) {
    firstOf(SALT)
        .ifPresent(
            salt -> {
              String column =
                  column(section.neededBy(salt, "bucket-column"), schema, schema.partitionKey());
              int count = section.neededBy(salt, "buckets").count(BucketRange.MAX_COUNT);
              definition = definition.withSalt(SaltDefinition.hashed(schema.name(), column, count));
            });
    define("spread-by", names -> spread(names, schema), TableDefinition::withSpreadBy);
    define("buckets-for", ConfiguredKeys::counts, TableDefinition::withKeyCounts);
  }

  private static List<String> spread(Setting names, TableSchema schema) {
    List<Column> primaryKey = Shape.concat(schema.partitionKey(), schema.clustering());
    List<String> columns = new ArrayList<>();
    for (Setting item : names.list()) {
      // Properties files and Spring write a list with commas.
      for (String name : item.text().split(",", -1)) {
        columns.add(column(item, name.strip(), schema, primaryKey));
      }
    }
    if (columns.isEmpty()) {
      throw names.refuse("has no columns, so it would spread nothing. Name at least one.");
    }
    return columns;
  }

  private void readTime(TableSchema schema) {
    ZoneId zone = section.find("period-zone").map(TableSettings::zone).orElse(ZoneOffset.UTC);
    define("earliest", time -> time.instant(zone), TableDefinition::withEarliest);
    firstOf(PERIOD)
        .ifPresent(
            any -> {
              Periods periods = periods(section.neededBy(any, "period"), zone);
              String column =
                  column(section.neededBy(any, "period-column"), schema, schema.partitionKey());
              List<Column> first = schema.clustering().stream().limit(1).toList();
              String time = column(section.neededBy(any, "time-column"), schema, first);
              definition =
                  definition.withPeriods(
                      new TableDefinition.PeriodDefinition(column, time, periods));
            });
  }

  private static ZoneId zone(Setting setting) {
    String zone = setting.text();
    try {
      return ZoneId.of(zone);
    } catch (DateTimeException e) {
      throw setting.unknown("time zone", zone, ZoneId.getAvailableZoneIds());
    }
  }

  private Periods periods(Setting width, ZoneId zone) {
    Periods periods = (width.unambiguous().isOneMonth() ? Periods.months() : every(width)).in(zone);
    Optional<Instant> origin = section.find("period-origin").map(time -> time.instant(zone));
    Periods placed = origin.map(periods::from).orElse(periods);
    return section.find("period-format").map(pattern -> formatted(placed, pattern)).orElse(placed);
  }

  private static Periods every(Setting setting) {
    Duration width = setting.duration();
    return setting.check(() -> Periods.every(width));
  }

  private static Periods formatted(Periods periods, Setting setting) {
    String pattern = setting.text();
    return setting.check(() -> periods.formatted(pattern));
  }

  private static String column(Setting setting, TableSchema schema, List<Column> fitting) {
    return column(setting, setting.text(), schema, fitting);
  }

  private static String column(
      Setting setting, String name, TableSchema schema, List<Column> fitting) {
    List<String> names = fitting.stream().map(Column::name).toList();
    return schema
        .findColumn(name)
        .map(Column::name)
        .filter(names::contains)
        .orElseThrow(
            () ->
                setting.refuse(
                    "%s is not one of the columns %s that could serve. The nearest is %s."
                        .formatted(name, Column.names(fitting), Spelling.nearest(name, names))));
  }

  private Optional<Setting> firstOf(List<String> names) {
    return names.stream().flatMap(name -> section.find(name).stream()).findFirst();
  }

  private <V> void define(
      String name,
      Function<Setting, V> read,
      BiFunction<TableDefinition, V, TableDefinition> with) {
    section.find(name).map(read).ifPresent(value -> definition = with.apply(definition, value));
  }

  private <V> void option(
      String name, Function<Setting, V> read, BiFunction<CallOptions, V, CallOptions> with) {
    section
        .find(name)
        .ifPresent(
            setting -> {
              V value = read.apply(setting);
              options = setting.check(() -> with.apply(options, value));
            });
  }
}
