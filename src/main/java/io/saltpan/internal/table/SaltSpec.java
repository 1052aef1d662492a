package io.saltpan.internal.table;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Integers;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableName;
import java.util.List;
import java.util.function.BiFunction;

/** What a table's builder was told about its salt. */
record SaltSpec(String column, BucketRange range, BiFunction<List<Column>, Codecs, Salt> salt) {

  static BucketRange range(TableName table, int first, long count) {
    if (count < 1 || count > BucketRange.MAX_COUNT) {
      throw table.refuse(
          "cannot have %d buckets. Choose from 1 to %,d.".formatted(count, BucketRange.MAX_COUNT));
    }
    return new BucketRange(first, (int) count);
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
    Salt resolved = salt.apply(spread(shape, spreadBy), codecs);
    if (resolved instanceof Salt.Random && !spreadBy.isEmpty()) {
      throw shape.name().refuse("random buckets ignore spreadBy. Remove it, or use buckets.");
    }
    return resolved;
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
