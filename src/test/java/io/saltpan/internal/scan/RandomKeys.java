package io.saltpan.internal.scan;

import static io.saltpan.testing.Seeds.pick;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.ValueOrder;
import io.saltpan.internal.schema.Column;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;

/** Clustering keys that are hard to tell apart: near each other, at a type's ends, or empty. */
final class RandomKeys {
  static final List<DataType> TYPES =
      List.of(
          DataTypes.TIMESTAMP,
          DataTypes.TIMEUUID,
          DataTypes.UUID,
          DataTypes.TINYINT,
          DataTypes.SMALLINT,
          DataTypes.INT,
          DataTypes.BIGINT,
          DataTypes.VARINT,
          DataTypes.DECIMAL,
          DataTypes.FLOAT,
          DataTypes.DOUBLE,
          DataTypes.DATE,
          DataTypes.TIME,
          DataTypes.BOOLEAN,
          DataTypes.INET,
          DataTypes.ASCII,
          DataTypes.TEXT,
          DataTypes.BLOB);

  private static final Set<String> NEVER_EMPTY = Set.of("tinyint", "smallint", "date", "time");
  private static final List<Integer> BYTES = List.of(0, 0, 1, 0x7F, 0x80, 0xFF, 0xFF);
  private static final List<Integer> ASCII = List.of(0, 1, 0x61, 0x62, 0x7F);
  private static final List<Integer> UNICODE =
      List.of(0, 0x61, 0x62, 0x7F, 0x80, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF);

  private RandomKeys() {}

  /** A column of this type, and perhaps more of any type. */
  static List<Column> columns(DataType first, int most, Random random) {
    List<Column> columns = new ArrayList<>();
    for (int i = 0, count = 1 + random.nextInt(most); i < count; i++) {
      DataType type = i == 0 ? first : pick(random, TYPES);
      columns.add(new Column("c" + i, type, type.asCql(false, true), random.nextBoolean()));
    }
    return columns;
  }

  /** At most so many distinct keys, in the table's order. */
  static List<List<ByteBuffer>> rows(List<Column> columns, int count, Random random) {
    List<List<ByteBuffer>> pools = new ArrayList<>();
    for (Column column : columns) {
      boolean last = pools.size() == columns.size() - 1;
      pools.add(values(column.type(), last ? count : 1 + random.nextInt(6), random));
    }
    Set<List<ByteBuffer>> rows = new TreeSet<>(order(columns));
    for (int i = 0; i < count; i++) {
      rows.add(pools.stream().map(pool -> pick(random, pool)).toList());
    }
    return List.copyOf(rows);
  }

  private static Comparator<List<ByteBuffer>> order(List<Column> columns) {
    return (a, b) -> {
      int order = 0;
      for (int i = 0; order == 0 && i < columns.size(); i++) {
        order = ValueOrder.of(columns.get(i).type()).compare(a.get(i), b.get(i));
        order = columns.get(i).descending() ? -order : order;
      }
      return order;
    };
  }

  /** Values that share a start of random length. */
  static List<ByteBuffer> values(DataType type, int count, Random random) {
    long stem = random.nextLong();
    int shared = random.nextInt(17);
    List<ByteBuffer> values = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      values.add(ByteBuffer.wrap(value(type.asCql(false, true), new Random(stem), shared, random)));
    }
    return values;
  }

  private static byte[] value(String type, Random stem, int shared, Random random) {
    if (!NEVER_EMPTY.contains(type) && random.nextInt(12) == 0) {
      return new byte[0];
    }
    if (type.equals("text") || type.equals("ascii")) {
      StringBuilder text = new StringBuilder();
      for (int i = 0, length = shared + random.nextInt(4); i < length; i++) {
        text.appendCodePoint(
            pick(i < shared ? stem : random, type.equals("text") ? UNICODE : ASCII));
      }
      return text.toString().getBytes(UTF_8);
    }
    byte[] bytes = new byte[size(type, random)];
    for (int i = 0; i < bytes.length; i++) {
      Random source = i < Math.min(shared, bytes.length - 1) ? stem : random;
      bytes[i] = (byte) (source.nextInt(3) == 0 ? source.nextInt() : pick(source, BYTES));
    }
    switch (type) {
      case "timeuuid" -> bytes[6] = (byte) ((bytes[6] & 0x0F) | 0x10);
      case "decimal" -> ByteBuffer.wrap(bytes).putInt(random.nextInt(-3, 6));
      case "time" -> Arrays.fill(bytes, 0, 3, (byte) 0);
      default -> {}
    }
    return bytes;
  }

  private static int size(String type, Random random) {
    return switch (type) {
      case "tinyint", "boolean" -> 1;
      case "smallint" -> 2;
      case "int", "date", "float" -> 4;
      case "uuid", "timeuuid" -> 16;
      case "inet" -> random.nextBoolean() ? 4 : 16;
      case "blob", "varint" -> 1 + random.nextInt(12);
      case "decimal" -> 5 + random.nextInt(10);
      default -> 8;
    };
  }
}
