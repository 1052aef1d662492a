package io.saltpan.internal.catalog;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Stores each {@link Note}, and the progress of jobs, beside a table's layout. These stay true
 * whoever wrote them, so they need no compare-and-set. The futures may complete on a driver thread.
 */
public interface NoteStore {

  CompletableFuture<Map<String, List<ByteBuffer>>> readAsync(ConsistencyLevel level);

  /** Reads all entries. Blocks. */
  default Map<String, List<ByteBuffer>> read(ConsistencyLevel level) {
    return Futures.await(readAsync(level));
  }

  CompletableFuture<Void> put(String name, List<ByteBuffer> value);

  /** Stores a note, unless one of that name has a later {@code until}. */
  CompletableFuture<Void> put(Note note);

  /** As {@link #put(Note)}, unless it is there. For a layout in format 2, one replica will do. */
  CompletableFuture<Void> putIfMissing(Note note, Layout layout);

  CompletableFuture<Void> remove(String name);
}
