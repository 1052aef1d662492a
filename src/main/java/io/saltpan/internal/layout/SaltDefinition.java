package io.saltpan.internal.layout;

import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableName;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows are given their buckets.
 *
 * @param range the buckets that the table starts with
 * @param function the user's own, or null for Saltpan's hash and for random buckets
 */
public record SaltDefinition(
    String column, BucketRange range, boolean random, @Nullable NamedFunction function) {
  private static final Pattern RANDOM = Pattern.compile("random, (-?\\d+) to (-?\\d+)");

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
      int first = Integer.parseInt(random.group(1));
      int count = Integer.parseInt(random.group(2)) - first + 1;
      return new SaltDefinition(column, new BucketRange(first, count), true, null);
    }
    // The counts are in the stored rules.
    return described.equals(Salt.Hash.NAME)
        ? new SaltDefinition(column, BucketRange.UNSALTED, false, null)
        : null;
  }

  /** Checks it against the table, with these spread columns or else the default ones. */
  Salt resolve(Shape shape, Codecs codecs, List<String> spreadBy) {
    Column bucket = shape.bucket().orElseThrow();
    if (!Integers.fits(bucket.type(), range.first())
        || !Integers.fits(bucket.type(), range.last())) {
      throw shape
          .name()
          .refuse(
              "the bucket column %s is of type %s, which cannot hold the numbers %d to %d. Use an integer type that can."
                  .formatted(bucket, bucket.declared(), range.first(), range.last()));
    }
    List<Column> spread = spread(shape, spreadBy);
    if (random && !spreadBy.isEmpty()) {
      throw shape.name().refuse("random buckets ignore spreadBy. Remove it, or use buckets.");
    } else if (random) {
      return new Salt.Random();
    }
    return function == null
        ? new Salt.Hash(spread)
        : new Salt.Custom(shape.name(), function.name(), spread, codecs, function.buckets());
  }

  private static List<Column> spread(Shape shape, List<String> names) {
    if (names.isEmpty()) {
      return shape.clustering().isEmpty() ? shape.key() : shape.clustering();
    }
    List<Column> named = names.stream().map(shape.schema()::column).toList();
    for (Column column : named) {
      if (!shape.primaryKey().contains(column)) {
        throw shape
            .name()
            .refuse(
                "cannot spread by %s, since get and delete could not find a row's bucket. Choose from %s."
                    .formatted(column, Column.names(shape.primaryKey())));
      }
    }
    return shape.primaryKey().stream().filter(named::contains).toList();
  }
}
