package io.saltpan.internal.resize;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Decides how long copied rows live and writes them, which a resize and a {@code copyFrom} do
 * differently. Times of expiry are in epoch milliseconds.
 */
interface CopyDestination {

  /** The time that a row must not outlive. If that has passed, it is not copied. */
  long admit(Partition from, Key key, long period, List<ByteBuffer> clustering);

  /** The timestamp and expiry for a row without live cells, for which CQL shows neither. */
  Blank blank(List<ByteBuffer> clustering);

  /** May refuse a row all of whose cells expire, since its copy will expire with them. */
  default void admitExpiring(List<ByteBuffer> clustering, long endsAt) {}

  /**
   * The last timestamp at which a set or map may be copied as a whole. That deletes its older
   * elements, so it must not be done while an add of one may be on its way. Later ones are copied
   * as adds.
   */
  default long replacesCollectionsUntil() {
    return Long.MAX_VALUE;
  }

  CompletableFuture<Void> write(List<Write> copies, Call call);

  record Blank(long timestamp, long endsBy) {}
}
