package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.data.ByteUtils;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.codec.registry.CodecRegistry;
import com.datastax.oss.driver.internal.core.cql.DefaultRow;
import com.datastax.oss.driver.internal.core.cql.EmptyColumnDefinitions;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;

/** Raw values and rows for tests. */
final class Values {
  static final ByteBuffer EMPTY = hex("");

  private Values() {}

  static ByteBuffer hex(String digits) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(digits.replaceAll("[ -]", "")));
  }

  static String show(ByteBuffer value) {
    return ByteUtils.toHexString(value);
  }

  static ByteBuffer encode(DataType type, Object value) {
    return CodecRegistry.DEFAULT.codecFor(type).encode(value, ProtocolVersion.DEFAULT);
  }

  /** The value of a CQL literal. */
  static ByteBuffer literal(DataType type, String cql) {
    return encode(type, CodecRegistry.DEFAULT.codecFor(type).parse(cql));
  }

  /** The same value, read-only and between other bytes. */
  static ByteBuffer embedded(ByteBuffer value, int margin) {
    byte[] bytes = new byte[value.remaining() + 2 * margin];
    Arrays.fill(bytes, (byte) (0xA0 + margin));
    value.get(value.position(), bytes, margin, value.remaining());
    return ByteBuffer.wrap(bytes, margin, value.remaining()).asReadOnlyBuffer();
  }

  static Row row(ByteBuffer... cells) {
    return new DefaultRow(EmptyColumnDefinitions.INSTANCE, Arrays.asList(cells));
  }
}
