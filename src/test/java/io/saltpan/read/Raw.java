package io.saltpan.read;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.internal.cql.RawBytes;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** A value of any CQL type as its bytes, for those that the driver's codecs lose or never make. */
record Raw(String hex) {

  ByteBuffer bytes() {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex));
  }

  /** It claims every CQL type, so it needs a session of its own. */
  static final class Codec implements TypeCodec<Raw> {
    @Override
    public GenericType<Raw> getJavaType() {
      return GenericType.of(Raw.class);
    }

    @Override
    public DataType getCqlType() {
      return DataTypes.BLOB;
    }

    @Override
    public boolean accepts(DataType type) {
      return true;
    }

    @Override
    public ByteBuffer encode(Raw value, ProtocolVersion version) {
      return value.bytes();
    }

    @Override
    public Raw decode(ByteBuffer bytes, ProtocolVersion version) {
      return new Raw(HexFormat.of().formatHex(RawBytes.toArray(bytes)));
    }

    @Override
    public String format(Raw value) {
      return "0x" + value.hex();
    }

    @Override
    public Raw parse(String value) {
      return new Raw(value.substring(2));
    }
  }
}
