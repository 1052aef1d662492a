package io.saltpan.internal.merge;

import static io.saltpan.internal.merge.Values.encode;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.RawBytes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** A column of a random type, whose values often tie or nearly do. */
final class RandomColumn {
  private static final DataType LIST = DataTypes.frozenListOf(DataTypes.INT);
  private static final List<DataType> TYPES =
      List.of(
          DataTypes.BIGINT,
          DataTypes.TIMESTAMP,
          DataTypes.TIME,
          DataTypes.DOUBLE,
          DataTypes.INT,
          DataTypes.DATE,
          DataTypes.FLOAT,
          DataTypes.SMALLINT,
          DataTypes.TINYINT,
          DataTypes.BOOLEAN,
          DataTypes.UUID,
          DataTypes.TIMEUUID,
          DataTypes.TEXT,
          DataTypes.ASCII,
          DataTypes.BLOB,
          DataTypes.INET,
          DataTypes.VARINT,
          DataTypes.DECIMAL,
          LIST);
  private static final byte[] EDGES = {0, 0, 1, 0x7F, (byte) 0x80, (byte) 0xFF};
  private static final int[] STEM_LENGTHS = {0, 3, 8, 12, 40, 700, 6_200};

  final DataType type;
  final boolean descending;
  private final Random random;
  private final byte[] stem;
  private final List<ByteBuffer> pool = new ArrayList<>();

  RandomColumn(Random random) {
    this(random, TYPES.get(random.nextInt(TYPES.size())));
  }

  RandomColumn(Random random, DataType type) {
    this.random = random;
    this.type = type;
    this.descending = random.nextBoolean();
    this.stem = new byte[stemLength()];
    switch (random.nextInt(5)) {
      case 0 -> Arrays.fill(stem, (byte) 0);
      case 1 -> Arrays.fill(stem, (byte) 0xFF);
      // The least number, whose prefix is also that of the empty value.
      case 2 -> Arrays.fill(stem, 0, Math.min(1, stem.length), (byte) 0x80);
      default -> random.nextBytes(stem);
    }
    for (int i = 1 << random.nextInt(9); i > 0; i--) {
      pool.add(random.nextInt(20) == 0 ? Values.EMPTY : create());
    }
  }

  ByteBuffer next() {
    ByteBuffer value = pool.get(random.nextInt(pool.size()));
    return random.nextInt(4) == 0 ? Values.embedded(value, random.nextInt(10)) : value;
  }

  private int stemLength() {
    return switch (type.asCql(false, true)) {
      case "uuid", "timeuuid" -> 16;
      case "bigint", "timestamp", "time", "double" -> 8;
      case "int", "date", "float" -> 4;
      case "smallint" -> 2;
      case "tinyint", "boolean" -> 1;
      default -> STEM_LENGTHS[random.nextInt(STEM_LENGTHS.length)];
    };
  }

  private ByteBuffer create() {
    if (type.equals(DataTypes.VARINT)) {
      return encode(type, BigInteger.valueOf(random.nextLong() >> random.nextInt(64)));
    } else if (type.equals(DataTypes.DECIMAL)) {
      return encode(type, BigDecimal.valueOf(random.nextInt(-20, 20) * 5L, random.nextInt(3)));
    } else if (type.equals(LIST)) {
      return encode(type, random.ints(random.nextInt(4), -2, 2).boxed().toList());
    }
    int extra = RawBytes.orders(type) ? random.nextInt(-6, 12) : 0;
    byte[] bytes = Arrays.copyOf(stem, Math.max(0, stem.length + extra));
    for (int i = random.nextInt(3); i > 0 && bytes.length > 0; i--) {
      int reach = random.nextInt(4) == 0 ? bytes.length : Math.min(bytes.length, 8);
      bytes[bytes.length - 1 - random.nextInt(reach)] =
          random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : (byte) random.nextInt();
    }
    if (type.equals(DataTypes.TIMEUUID)) {
      bytes[6] = (byte) ((bytes[6] & 0x0F) | 0x10);
    }
    return ByteBuffer.wrap(bytes);
  }
}
