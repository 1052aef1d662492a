package io.saltpan.internal.catalog;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.internal.concurrent.Futures;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Entries kept beside a layout, which stay true whoever wrote them and so need no compare-and-set:
 * how far a job got, and each {@link Note}. The futures may complete on a driver thread.
 */
public interface NoteStore {

  CompletableFuture<Map<String, List<ByteBuffer>>> readAsync(ConsistencyLevel level);

  /** Reads all of them. Blocks. */
  default Map<String, List<ByteBuffer>> read(ConsistencyLevel level) {
    return Futures.await(readAsync(level));
  }

  CompletableFuture<Void> put(String name, List<ByteBuffer> value);

  /** Stores a note, unless one of its name holds for longer. */
  CompletableFuture<Void> put(Note note);

  CompletableFuture<Void> remove(String name);
}
