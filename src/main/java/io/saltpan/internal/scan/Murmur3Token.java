package io.saltpan.internal.scan;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.StatementCache;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The token that Murmur3Partitioner gives a partition key. The driver computes it only while its
 * token metadata is on, and the server only for a partition that has a live row.
 */
public final class Murmur3Token {
  private static final long FIRST_FACTOR = 0x87c3_7b91_1142_53d5L;
  private static final long SECOND_FACTOR = 0x4cf5_ad43_2745_937fL;
  private static final int BLOCK = 2 * Long.BYTES;

  private Murmur3Token() {}

  /** Another partitioner would take these numbers for its own tokens, and rows would be missed. */
  public static CompletableFuture<Boolean> isUsed(StatementCache statements, Call call) {
    Optional<TokenMap> ring = call.session().getMetadata().getTokenMap();
    if (ring.isPresent()) {
      return completedFuture(isMurmur3(ring.get().getPartitionerName()));
    }
    LazyStatement.WithValues select =
        statements.of("SELECT partitioner FROM system.local WHERE key = 'local'").bind(List.of());
    return call.send(List.of(new Request.Select(List.of(), select, 1, null, 0, null)))
        .thenApply(
            answers -> {
              Row local = answers.get(0).one();
              return local != null && isMurmur3(local.getString(0));
            });
  }

  private static boolean isMurmur3(@Nullable String partitioner) {
    return partitioner != null && partitioner.endsWith("Murmur3Partitioner");
  }

  /** Takes a partition key as {@link RingPosition#key} has it. */
  static long of(ByteBuffer key) {
    long hash = hash(key.slice().order(ByteOrder.LITTLE_ENDIAN));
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
