package io.saltpan.internal.layout;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.commons.codec.digest.MurmurHash3;

/** The raw values of a partition key without its bucket and period, as the server stores them. */
public record Key(List<ByteBuffer> values) {
  /** The two halves of a 128-bit hash. It is a stored format: see docs/formats.md. */
  public long[] hash() {
    ByteBuffer input = ByteBuffer.allocate(bytes() + values.size() * Integer.BYTES);
    for (ByteBuffer value : values) {
      input.putInt(value.remaining()).put(value.duplicate());
    }
    return MurmurHash3.hash128x64(input.array());
  }

  /** The first half of {@link #hash}, to stand for the key where its values must not be kept. */
  public long shortHash() {
    return hash()[0];
  }

  public int bytes() {
    int bytes = 0;
    for (ByteBuffer value : values) {
      bytes += value.remaining();
    }
    return bytes;
  }
}
