package io.saltpan.internal.resize;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Where copied rows go, and on what terms: what a resize and a {@code copyFrom} differ in. Times of
 * expiry are in epoch milliseconds.
 */
interface CopyDestination {

  /** The time that a row must not outlive. If that has passed, it is not copied. */
  long admit(Partition from, Key key, long period, List<ByteBuffer> clustering);

  /** The life of a row that has no live cell, of which CQL shows nothing. */
  Blank blank(List<ByteBuffer> clustering);

  /** Hears of a row all of whose cells expire. Its copy will end with them. */
  default void admitExpiring(List<ByteBuffer> clustering, long endsAt) {}

  /** Writes the copies. */
  CompletableFuture<Void> write(List<Write> copies, Call call);

  /** The timestamp to give a row without cells, and the time at which it expires. */
  record Blank(long timestamp, long endsBy) {}
}
