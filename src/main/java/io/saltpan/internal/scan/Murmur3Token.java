package io.saltpan.internal.scan;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * The token that Murmur3Partitioner gives a partition key. The driver computes it only while its
 * token metadata is on, and the server only for a partition that has a live row.
 */
final class Murmur3Token {
  private static final long FIRST_FACTOR = 0x87c3_7b91_1142_53d5L;
  private static final long SECOND_FACTOR = 0x4cf5_ad43_2745_937fL;
  private static final int BLOCK = 2 * Long.BYTES;

  private Murmur3Token() {}

  /** Takes the key's values in the order of the table's definition. */
  static long of(List<ByteBuffer> key) {
    // A statement's routing key is the partition key in the form that the server hashes.
    ByteBuffer bytes =
        SimpleStatement.newInstance("")
            .setRoutingKey(key.toArray(ByteBuffer[]::new))
            .getRoutingKey();
    long hash = hash(requireNonNull(bytes).slice().order(ByteOrder.LITTLE_ENDIAN));
    // The least long marks the start of the ring, and is no key's token.
    return hash == Long.MIN_VALUE ? Long.MAX_VALUE : hash;
  }

  /** The first half of the 128-bit hash. */
  private static long hash(ByteBuffer bytes) {
    int length = bytes.remaining();
    long first = 0;
    long second = 0;
    while (bytes.remaining() >= BLOCK) {
      first = (Long.rotateLeft(first ^ mixFirst(bytes.getLong()), 27) + second) * 5 + 0x52dc_e729;
      second = (Long.rotateLeft(second ^ mixSecond(bytes.getLong()), 31) + first) * 5 + 0x3849_5ab5;
    }
    first ^= mixFirst(partialWord(bytes)) ^ length;
    second ^= mixSecond(partialWord(bytes)) ^ length;
    first += second;
    second += first;
    return finish(first) + finish(second);
  }

  /** Cassandra takes these last bytes as signed, so a library's MurmurHash3 will not do. */
  private static long partialWord(ByteBuffer bytes) {
    long word = 0;
    for (int shift = 0; shift < Long.SIZE && bytes.hasRemaining(); shift += Byte.SIZE) {
      word ^= (long) bytes.get() << shift;
    }
    return word;
  }

  private static long mixFirst(long word) {
    return Long.rotateLeft(word * FIRST_FACTOR, 31) * SECOND_FACTOR;
  }

  private static long mixSecond(long word) {
    return Long.rotateLeft(word * SECOND_FACTOR, 33) * FIRST_FACTOR;
  }

  private static long finish(long half) {
    long mixed = (half ^ (half >>> 33)) * 0xff51_afd7_ed55_8ccdL;
    mixed = (mixed ^ (mixed >>> 33)) * 0xc4ce_b9fe_1a85_ec53L;
    return mixed ^ (mixed >>> 33);
  }
}
