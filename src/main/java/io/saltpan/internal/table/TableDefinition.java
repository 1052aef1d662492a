package io.saltpan.internal.table;

import static java.util.Objects.requireNonNull;

import io.saltpan.Periods;
import io.saltpan.internal.cql.CanonicalForm;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.StoredPeriods;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a table is bucketed and dated, as the builder, the configuration or the stored layout says.
 *
 * <p>The first open of a table stores its definition. A later definition may leave out the salt and
 * periods, which then come from the stored one; any that it gives must agree.
 *
 * @param spreadBy the names of the columns that choose a bucket, or none for the default
 * @param keyCounts the keys that have a number of buckets of their own
 * @param earliest this instance refuses older rows
 * @param retention this instance's rows expire this long after their own date
 * @param maxAhead this instance refuses rows that are dated further ahead
 * @param periodIndex whether a table that has no stored definition yet starts with a period index
 */
public record TableDefinition(
    @Nullable SaltDefinition salt,
    List<String> spreadBy,
    List<KeyCount> keyCounts,
    @Nullable PeriodDefinition periods,
    @Nullable Instant earliest,
    @Nullable Duration retention,
    Duration maxAhead,
    boolean periodIndex) {
  /** Cassandra's limit on a TTL, and more than any other duration here needs. */
  public static final Duration MAX_DURATION = Duration.ofDays(20 * 365);

  /** A table with neither salt nor periods. */
  public static final TableDefinition PLAIN =
      new TableDefinition(null, List.of(), List.of(), null, null, null, Duration.ZERO, false);

  private static final Pattern QUOTED_NAME = Pattern.compile("\"(?:[^\"]|\"\")*\"");

  /** A count for one key, whose values are encoded once the key's columns are known. */
  public record KeyCount(BiFunction<List<Column>, Codecs, List<ByteBuffer>> key, int count) {}

  /** The periods, the partition key column that holds them, and the column that dates a row. */
  public record PeriodDefinition(String column, String timeColumn, Periods cuts) {}

  public TableDefinition withSalt(@Nullable SaltDefinition other) {
    return new TableDefinition(
        other, spreadBy, keyCounts, periods, earliest, retention, maxAhead, periodIndex);
  }

  public TableDefinition withSpreadBy(List<String> other) {
    return new TableDefinition(
        salt, other, keyCounts, periods, earliest, retention, maxAhead, periodIndex);
  }

  public TableDefinition withKeyCounts(List<KeyCount> other) {
    return new TableDefinition(
        salt, spreadBy, other, periods, earliest, retention, maxAhead, periodIndex);
  }

  public TableDefinition withPeriods(PeriodDefinition other) {
    return new TableDefinition(
        salt, spreadBy, keyCounts, other, earliest, retention, maxAhead, periodIndex);
  }

  public TableDefinition withEarliest(Instant other) {
    return new TableDefinition(
        salt, spreadBy, keyCounts, periods, other, retention, maxAhead, periodIndex);
  }

  public TableDefinition withRetention(Duration other) {
    return new TableDefinition(
        salt, spreadBy, keyCounts, periods, earliest, other, maxAhead, periodIndex);
  }

  public TableDefinition withMaxAhead(Duration other) {
    return new TableDefinition(
        salt, spreadBy, keyCounts, periods, earliest, retention, other, periodIndex);
  }

  public TableDefinition withPeriodIndex(boolean other) {
    return new TableDefinition(
        salt, spreadBy, keyCounts, periods, earliest, retention, maxAhead, other);
  }

  /**
   * This definition, with what it leaves out taken from the stored settings. A user's own function
   * is not stored, so leaving it out fails the later comparison of the two.
   */
  TableDefinition completedFrom(Map<String, String> stored) {
    TableDefinition complete = this;
    String bucketColumn = stored.get("bucket-column");
    if (salt == null && bucketColumn != null) {
      complete = withSalt(SaltDefinition.parse(bucketColumn, stored.getOrDefault("salt", "")));
    }
    if (spreadBy.isEmpty() && complete.salt != null && !complete.salt.random()) {
      Matcher names = QUOTED_NAME.matcher(stored.getOrDefault("spread-by", ""));
      complete = complete.withSpreadBy(names.results().map(MatchResult::group).toList());
    }
    String timeColumn = stored.get("time-column");
    if (periods == null && timeColumn != null) {
      String column = requireNonNull(stored.get("period-column"));
      complete =
          complete.withPeriods(
              new PeriodDefinition(column, timeColumn, StoredPeriods.parse(stored)));
    }
    return complete;
  }

  /** The settings to store, given what this definition has resolved to. */
  Map<String, String> describe(KeyStructure structure, Salt resolved, Timeline timeline) {
    Map<String, String> settings = new TreeMap<>(timeline.describe());
    if (salt != null) {
      settings.put("bucket-column", structure.bucket().orElseThrow().name());
      settings.put("salt", resolved.describe(salt.range()));
      settings.put("spread-by", Column.join(resolved.spread(), Column::cql, ", "));
    }
    if (periods != null) {
      settings.put("period-column", structure.period().orElseThrow().name());
      StoredPeriods.periodFormat(periods.cuts())
          .ifPresent(text -> settings.put("period-format", text));
      StoredPeriods.timeFormat(periods.cuts())
          .ifPresent(format -> settings.put("time-format", format.text()));
      if (StoredPeriods.canRebuild(periods.cuts())) {
        settings.put("time-column", structure.clustering().get(0).name());
      }
    }
    return settings;
  }

  /** The table's columns, with those that hold the bucket and the period set apart. */
  KeyStructure structureOf(TableSchema schema) {
    KeyStructure structure =
        KeyStructure.of(
            schema,
            Optional.ofNullable(salt).map(SaltDefinition::column),
            Optional.ofNullable(periods).map(PeriodDefinition::column));
    if (periodIndex && periods == null) {
      throw schema.refuse(
          "a period index has no periods to list. Add timeBuckets(…), or remove periodIndex().");
    }
    if (periods != null
        && structure.clustering().indexOf(schema.column(periods.timeColumn())) != 0) {
      throw schema.refuse(
          "periods cannot come from %s, since they would not follow the order of rows. Name the first of the clustering columns %s."
              .formatted(periods.timeColumn(), Column.names(structure.clustering())));
    }
    return structure;
  }

  Salt saltOf(KeyStructure structure, Codecs codecs) {
    if (salt != null) {
      return salt.resolve(structure, codecs, spreadBy);
    }
    if (!spreadBy.isEmpty()) {
      throw structure.refuse("spreadBy has no buckets to spread over. Add buckets(column, count).");
    }
    return new Salt.Hash(List.of());
  }

  public Timeline timelineOf(KeyStructure structure, Codecs codecs, Clock clock) {
    return new Timeline(
        structure,
        codecs,
        periods == null ? null : periods.cuts(),
        earliest,
        retention,
        maxAhead,
        clock);
  }

  BucketRange firstRange() {
    return salt == null ? BucketRange.UNSALTED : salt.range();
  }

  /** The bucket counts of the keys that have their own. */
  Map<Key, Integer> countsByKey(KeyStructure structure, Codecs codecs) {
    TableName table = structure.name();
    if (!keyCounts.isEmpty() && (salt == null || salt.random() || salt.function() != null)) {
      throw table.refuse(
          "only Saltpan's own hash can give a key its own count. Use buckets(column, count).");
    }
    if (keyCounts.size() > BucketMap.MAX_KEYS) {
      throw table.refuse(
          "at most %,d keys can have a count of their own.".formatted(BucketMap.MAX_KEYS));
    }
    Map<Key, Integer> keys = new HashMap<>();
    for (KeyCount own : keyCounts) {
      Column bucket = structure.bucket().orElseThrow();
      if (!IntegerValues.fits(bucket.type(), own.count() - 1)) {
        throw table.refuse(
            "the bucket column %s (%s) cannot hold %d buckets. Use a wider type."
                .formatted(bucket, bucket.declared(), own.count()));
      }
      List<ByteBuffer> values = new ArrayList<>(own.key().apply(structure.key(), codecs));
      for (int i = 0; i < values.size(); i++) {
        values.set(i, CanonicalForm.asStored(structure.key().get(i), values.get(i)));
      }
      keys.put(new Key(values), own.count());
    }
    return keys;
  }
}
