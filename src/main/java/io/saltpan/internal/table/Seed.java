package io.saltpan.internal.table;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Counts;
import io.saltpan.internal.layout.Integers;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Layouts;
import io.saltpan.internal.layout.Rules;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.layout.Schedule;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.layout.Terms;
import io.saltpan.internal.layout.Timeline;
import io.saltpan.internal.merge.Canonical;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The layout that a table's description gives, which seeds the stored one. */
record Seed(Shape shape, Salt salt, BucketRange range, Timeline timeline, Settings settings) {
  private static final Logger LOG = LoggerFactory.getLogger(Seed.class);

  /** A count for one key, whose values are encoded once the key's columns are known. */
  record KeyCount(BiFunction<List<Column>, Codecs, List<ByteBuffer>> key, int count) {}

  Counts counts(List<KeyCount> given, Codecs codecs) {
    if (!given.isEmpty() && (shape.bucket().isEmpty() || !(salt instanceof Salt.Hash))) {
      throw shape
          .name()
          .refuse(
              "only Saltpan's own hash can give a key its own count. Use buckets(column, count).");
    }
    if (given.size() > Rules.MAX_KEYS) {
      throw shape
          .name()
          .refuse("at most %,d keys can have a count of their own.".formatted(Rules.MAX_KEYS));
    }
    Map<Key, Integer> keys = new HashMap<>();
    for (KeyCount own : given) {
      Column bucket = shape.bucket().orElseThrow();
      if (!Integers.fits(bucket.type(), own.count() - 1)) {
        throw shape
            .name()
            .refuse(
                "the bucket column %s (%s) cannot hold %d buckets. Use a wider type."
                    .formatted(bucket, bucket.declared(), own.count()));
      }
      List<ByteBuffer> values = new ArrayList<>(own.key().apply(shape.key(), codecs));
      for (int i = 0; i < values.size(); i++) {
        values.set(i, Canonical.asStored(shape.key().get(i), values.get(i)));
      }
      keys.put(new Key(values), own.count());
    }
    return new Counts(keys, OptionalInt.of(range.count()), Schedule.ALWAYS);
  }

  /** The table, as it would be if nothing were stored. */
  Table table(Counts counts) {
    Terms terms =
        new Terms(shape.schema().id(), bucketing(), settings.lease(), settings.clockSkew(), false);
    Layout layout = Layout.seed(terms, Rules.seed(range, counts.keys()));
    return new Table(shape, salt, timeline, new Layouts.Fixed(layout, Optional.empty()));
  }

  private Map<String, String> bucketing() {
    Map<String, String> bucketing = new TreeMap<>(timeline.describe());
    shape.period().ifPresent(column -> bucketing.put("period-column", column.name()));
    if (shape.bucket().isPresent()) {
      bucketing.put("bucket-column", shape.bucket().get().name());
      bucketing.put("salt", salt.describe(range));
      bucketing.put("spread-by", Column.join(salt.spread(), Column::cql, ", "));
    }
    return bucketing;
  }

  /** Says where the stored layout overrules the description. */
  void logDifferences(Table table, Counts counts) {
    Layout stored = table.layout();
    long period = timeline.currentPeriod();
    int usual = stored.reading().usual().at(period).count();
    long keys =
        counts.keys().entrySet().stream()
            .filter(own -> stored.read(own.getKey(), period).count() != own.getValue())
            .count();
    if (usual != range.count() || keys > 0) {
      LOG.warn(
          "{}: the stored layout, which stays in use, has {} buckets where {} are configured, and differs for {} configured key(s). To apply the configuration, call resizeAsConfigured().run().",
          table.name(),
          usual,
          range.count(),
          keys);
    }
    Terms terms = stored.terms();
    if (terms.lease().toMillis() != settings.lease().toMillis()
        || terms.skew().toMillis() != settings.clockSkew().toMillis()) {
      LOG.info(
          "{}: uses its stored lease {} and clock skew {}",
          table.name(),
          terms.lease(),
          terms.skew());
    }
  }
}
