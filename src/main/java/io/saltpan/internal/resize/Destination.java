package io.saltpan.internal.resize;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.write.Mutation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Where copied rows go, and on what terms: what a resize and a {@code copyFrom} differ in. */
interface Destination {

  /** The milliseconds for which a row may live on at most. With none, it is not copied. */
  long admit(Partition from, Key key, long period, List<ByteBuffer> clustering);

  /** The life of a row that has no live cell, of which CQL shows nothing. */
  Blank blank(List<ByteBuffer> clustering);

  /** Writes the copies. */
  CompletableFuture<Void> write(List<Mutation> copies, Call call);

  /** The timestamp to give a row without cells, and the milliseconds that it has left. */
  record Blank(long timestamp, long keptMillis) {}
}
