package io.saltpan.internal.config;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.typesafe.config.ConfigObject;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.TableDefinition;
import java.nio.ByteBuffer;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Reads the setting {@code buckets-for}, which gives some keys a bucket count of their own. The
 * keys stay text until the table is opened, since the builder may yet name a bucket or period
 * column and so change which columns the key has.
 */
final class ConfiguredKeys {
  private static final List<String> NAMES = List.of("key", "buckets");
  private static final Set<DataType> TEXT = Set.of(DataTypes.TEXT, DataTypes.ASCII);

  private ConfiguredKeys() {}

  static List<TableDefinition.KeyCount> counts(ConfigSetting list) {
    return list.isBlank() ? List.of() : list.list().stream().map(ConfiguredKeys::count).toList();
  }

  private static TableDefinition.KeyCount count(ConfigSetting item) {
    if (!(item.value() instanceof ConfigObject object)
        || NAMES.stream().noneMatch(object::containsKey)) {
      throw item.refuse("needs the form [ { key = ERROR, buckets = 64 } ].");
    }
    ConfigSection rule = ConfigSection.of(item).only(NAMES);
    ConfigSetting key = rule.neededBy(item, "key");
    List<ConfigSetting> parts = key.list();
    parts.forEach(ConfigSetting::verbatim);
    int count = rule.neededBy(item, "buckets").count(BucketRange.MAX_COUNT);
    return new TableDefinition.KeyCount(
        (columns, codecs) -> encode(key, parts, columns, codecs), count);
  }

  private static List<ByteBuffer> encode(
      ConfigSetting key, List<ConfigSetting> parts, List<Column> columns, Codecs codecs) {
    if (parts.size() != columns.size()) {
      throw key.refuse(
          "has %d value(s), but the key is %s. List one for each of those columns."
              .formatted(parts.size(), Column.names(columns)));
    }
    List<ByteBuffer> values = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      values.add(encode(parts.get(i), columns.get(i), codecs));
    }
    return values;
  }

  private static ByteBuffer encode(ConfigSetting part, Column column, Codecs codecs) {
    if (column.type().equals(DataTypes.TIMESTAMP)) {
      // The driver would read a time without an offset in this machine's zone.
      return codecs.encodeKeyPart(column, part.instant(ZoneOffset.UTC));
    }
    if (TEXT.contains(column.type())) {
      SuspectText.refuseLookalike(part);
    }
    try {
      return codecs.encodeKeyPart(column, codecs.parse(column, part.verbatim()));
    } catch (RuntimeException e) {
      // The cause is left out because codecs quote the value in their messages.
      throw part.refuse(
          "is not a valid %s, which is the type of %s. Write it %s."
              .formatted(column.declared(), column, Codecs.formOf(column)));
    }
  }
}
