package io.saltpan.internal.index;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.StoredIndex;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;

/**
 * Names a key's partition of the period index. It has only a hash of the key, so that an erased key
 * leaves no name behind. With 128 bits, two keys are taken never to share one.
 */
public record IndexKey(UUID index, long high, long low) {
  /** The hash is a stored format: see docs/formats.md. */
  public static IndexKey of(StoredIndex index, Key key) {
    long[] hash = key.hash();
    return new IndexKey(index.id(), hash[0], hash[1]);
  }

  /** The values of the partition key. */
  List<ByteBuffer> values() {
    return List.of(bytesOf(index), bytes(high, low));
  }

  static ByteBuffer bytesOf(UUID index) {
    return bytes(index.getMostSignificantBits(), index.getLeastSignificantBits());
  }

  private static ByteBuffer bytes(long first, long second) {
    return ByteBuffer.allocate(2 * Long.BYTES).putLong(first).putLong(second).flip();
  }
}
