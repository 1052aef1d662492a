package io.saltpan.internal.config;

import com.datastax.oss.driver.api.core.DefaultConsistencyLevel;
import io.saltpan.AutoResize;
import io.saltpan.CallOptions;
import io.saltpan.Periods;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.SaltDefinition;
import io.saltpan.internal.table.TableDefinition;
import java.time.DateTimeException;
import java.time.Duration;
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

/** One table's settings in the configuration, from which its builder starts. */
public final class TableSettings {
  static final List<String> SHARED =
      List.of(
          "max-ahead",
          "cache-for",
          "fixed-layout",
          "deadline",
          "consistency",
          "serial-consistency",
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
          "period-format",
          "time-format");
  private static final List<String> OTHER =
      List.of(
          "buckets-for",
          "spread-by",
          "earliest",
          "retention",
          "ttl",
          "one-row-per-instant",
          "period-index",
          ConfiguredAutoResize.SECTION);
  private static final List<String> ALL =
      Stream.of(SHARED, SALT, PERIOD, OTHER).flatMap(List::stream).toList();

  private final ConfigSection section;
  private final HandleSettings handle;
  private TableDefinition definition;

  /** Reads the settings that need no schema, which are all that a table without an entry has. */
  TableSettings(ConfigSection section) {
    Duration most = TableDefinition.MAX_DURATION;
    this.section = section.only(ALL);
    this.definition =
        TableDefinition.PLAIN.withMaxAhead(section.get("max-ahead").duration(Duration.ZERO, most));
    define(
        "retention",
        kept -> kept.unambiguous().duration(Duration.ofSeconds(1), most),
        TableDefinition::withRetention);
    define("period-index", ConfigSetting::flag, TableDefinition::withPeriodIndex);
    Duration cacheFor =
        section.find("cache-for").map(age -> age.duration(Duration.ofMillis(1), most)).orElse(null);
    boolean fixedLayout = section.find("fixed-layout").filter(ConfigSetting::flag).isPresent();
    boolean onePerInstant =
        section.find("one-row-per-instant").filter(ConfigSetting::flag).isPresent();
    AutoResize autoResize =
        section.find(ConfiguredAutoResize.SECTION).flatMap(ConfiguredAutoResize::read).orElse(null);
    this.handle = new HandleSettings(cacheFor, onePerInstant, fixedLayout, autoResize, options());
  }

  TableSettings(ConfigSection entry, TableSchema schema) {
    this(entry);
    readSalt(schema);
    readTime(schema);
  }

  public TableDefinition definition() {
    return definition;
  }

  public HandleSettings handle() {
    return handle;
  }

  private CallOptions options() {
    CallOptions all = CallOptions.none();
    all = option("ttl", ttl -> ttl.unambiguous().duration(), all::withTtl).orElse(all);
    all = option("deadline", ConfigSetting::duration, all::withDeadline).orElse(all);
    all = option("consistency", TableSettings::consistency, all::withConsistency).orElse(all);
    all =
        option("serial-consistency", TableSettings::consistency, all::withSerialConsistency)
            .orElse(all);
    all = option("execution-profile", ConfigSetting::text, all::withExecutionProfile).orElse(all);
    return option("nulls-unset", ConfigSetting::flag, all::withNullsUnset).orElse(all);
  }

  private static DefaultConsistencyLevel consistency(ConfigSetting setting) {
    List<String> levels = Arrays.stream(DefaultConsistencyLevel.values()).map(Enum::name).toList();
    String level = setting.text().toUpperCase(Locale.ROOT).replace('-', '_');
    if (!levels.contains(level)) {
      throw setting.unknown("consistency level", setting.text(), levels);
    }
    return DefaultConsistencyLevel.valueOf(level);
  }

  private void readSalt(TableSchema schema) {
    ConfigSetting salt = firstOf(SALT);
    if (salt != null) {
      String column =
          column(section.neededBy(salt, "bucket-column"), schema, schema.partitionKey());
      int count = section.neededBy(salt, "buckets").count(BucketRange.MAX_COUNT);
      definition = definition.withSalt(SaltDefinition.hashed(schema.name(), column, count));
    }
    define("spread-by", names -> spread(names, schema), TableDefinition::withSpreadBy);
    define("buckets-for", ConfiguredKeys::counts, TableDefinition::withKeyCounts);
  }

  private static List<String> spread(ConfigSetting names, TableSchema schema) {
    List<Column> primaryKey = KeyStructure.concat(schema.partitionKey(), schema.clustering());
    List<String> columns = new ArrayList<>();
    for (ConfigSetting item : names.list()) {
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
    ConfigSetting any = firstOf(PERIOD);
    if (any != null) {
      Periods periods = ConfiguredPeriods.read(section, section.neededBy(any, "period"), zone);
      String column = column(section.neededBy(any, "period-column"), schema, schema.partitionKey());
      List<Column> first = schema.clustering().stream().limit(1).toList();
      String time = column(section.neededBy(any, "time-column"), schema, first);
      definition =
          definition.withPeriods(new TableDefinition.PeriodDefinition(column, time, periods));
    }
  }

  private static ZoneId zone(ConfigSetting setting) {
    String zone = setting.text();
    try {
      return ZoneId.of(zone);
    } catch (DateTimeException e) {
      throw setting.unknown("time zone", zone, ZoneId.getAvailableZoneIds());
    }
  }

  private static String column(ConfigSetting setting, TableSchema schema, List<Column> candidates) {
    return column(setting, setting.text(), schema, candidates);
  }

  private static String column(
      ConfigSetting setting, String name, TableSchema schema, List<Column> candidates) {
    List<String> names = candidates.stream().map(Column::name).toList();
    return schema
        .findColumn(name)
        .map(Column::name)
        .filter(names::contains)
        .orElseThrow(
            () ->
                setting.refuse(
                    "%s is not one of the columns %s that could serve. The nearest is %s."
                        .formatted(name, Column.names(candidates), Spelling.nearest(name, names))));
  }

  private @Nullable ConfigSetting firstOf(List<String> names) {
    return names.stream().flatMap(name -> section.find(name).stream()).findFirst().orElse(null);
  }

  private <V> void define(
      String name,
      Function<ConfigSetting, V> read,
      BiFunction<TableDefinition, V, TableDefinition> with) {
    section.find(name).map(read).ifPresent(value -> definition = with.apply(definition, value));
  }

  private <V> Optional<CallOptions> option(
      String name, Function<ConfigSetting, V> read, Function<V, CallOptions> with) {
    return section.find(name).map(setting -> setting.check(read.apply(setting), with));
  }
}
