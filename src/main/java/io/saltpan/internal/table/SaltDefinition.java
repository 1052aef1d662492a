package io.saltpan.internal.table;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The bucket column and the kind of salt that a user declared for a table.
 *
 * @param range the buckets that the table starts with
 * @param function the user's own, or null for Saltpan's hash and for random buckets
 */
public record SaltDefinition(
    String column, BucketRange range, boolean random, @Nullable NamedFunction function) {
  private static final Pattern RANDOM = Pattern.compile("random, (-?\\d+) to (-?\\d+)");

  private static final Pattern FUNCTION =
      Pattern.compile("(?s)function (.*), (-?\\d+) to (-?\\d+)");

  /** A user's bucket function. Only its name is stored. */
  public record NamedFunction(String name, ToIntFunction<List<Object>> buckets) {}

  public static SaltDefinition hashed(TableName table, String column, int count) {
    return new SaltDefinition(column, range(table, 0, count), false, null);
  }

  /** Refuses a number of buckets that is out of range. */
  public static BucketRange range(TableName table, int first, long count) {
    if (count < 1 || count > BucketRange.MAX_COUNT) {
      throw table.refuse(
          "cannot have %d buckets. Choose from 1 to %,d.".formatted(count, BucketRange.MAX_COUNT));
    }
    return new BucketRange(first, (int) count);
  }

  /** The inverse of {@link Salt#describe}, or null for a user's function. */
  static @Nullable SaltDefinition parse(String column, String described) {
    Matcher random = RANDOM.matcher(described);
    if (random.matches()) {
      return new SaltDefinition(column, rangeIn(random, 1), true, null);
    }
    // The counts are in the stored rules.
    return described.equals(Salt.Hash.NAME)
        ? new SaltDefinition(column, BucketRange.UNSALTED, false, null)
        : null;
  }

  /** For a stored salt that is a user's function, its name and range, with a stand-in for it. */
  public static Optional<SaltDefinition> withoutFunction(Map<String, String> stored) {
    Matcher function = FUNCTION.matcher(stored.getOrDefault("salt", ""));
    if (!function.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new SaltDefinition(
            requireNonNull(stored.get("bucket-column")),
            rangeIn(function, 2),
            false,
            new NamedFunction(function.group(1), Salt.Custom.UNKNOWN)));
  }

  private static BucketRange rangeIn(Matcher described, int group) {
    int first = Integer.parseInt(described.group(group));
    return new BucketRange(first, Integer.parseInt(described.group(group + 1)) - first + 1);
  }

  /** Checks this against the table and makes the salt. An empty spreadBy means the default. */
  Salt resolve(KeyStructure structure, Codecs codecs, List<String> spreadBy) {
    TableName table = structure.name();
    Column bucket = structure.bucket().orElseThrow();
    if (!IntegerValues.fits(bucket.type(), range.first())
        || !IntegerValues.fits(bucket.type(), range.last())) {
      throw table.refuse(
          "the bucket column %s is of type %s, which cannot hold the numbers %d to %d. Use an integer type that can."
              .formatted(bucket, bucket.declared(), range.first(), range.last()));
    }
    List<Column> spread = spread(structure, spreadBy);
    if (random && !spreadBy.isEmpty()) {
      throw table.refuse("random buckets ignore spreadBy. Remove it, or use buckets.");
    } else if (random) {
      return new Salt.Random();
    }
    return function == null
        ? new Salt.Hash(spread)
        : new Salt.Custom(table, function.name(), spread, codecs, function.buckets());
  }

  private static List<Column> spread(KeyStructure structure, List<String> names) {
    if (names.isEmpty()) {
      return structure.clustering().isEmpty() ? structure.key() : structure.clustering();
    }
    List<Column> named = names.stream().map(structure.schema()::column).toList();
    for (Column column : named) {
      if (!structure.primaryKey().contains(column)) {
        throw structure.refuse(
            "cannot spread by %s, since get and delete could not find a row's bucket. Choose from %s."
                .formatted(column, Column.names(structure.primaryKey())));
      }
    }
    return structure.primaryKey().stream().filter(named::contains).toList();
  }
}
