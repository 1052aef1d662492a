package io.saltpan.internal.read;

import io.saltpan.CallOptions;
import io.saltpan.internal.request.Call;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Asks for one page of a query. Two that are equal can share their work.
 *
 * @param maxEmpty how many empty partitions it may search
 * @param arrangement chooses the page among the rows of {@code read}, or null for the first ones
 */
public record PageRequest(
    QuerySpec read,
    int size,
    int maxEmpty,
    CallOptions options,
    @Nullable Arrangement arrangement) {

  /**
   * Reads a page in another order than the clustering key's, as a ranking does. Two that give the
   * same page must be equal.
   */
  public interface Arrangement {
    CompletableFuture<RawPage> read(int size, Call call);
  }

  public CompletableFuture<RawPage> fetch(Call call) {
    return fetch(read.scan(), call);
  }

  /** As {@link #fetch(Call)}, where {@code scan} is that of {@link #read}. */
  public CompletableFuture<RawPage> fetch(KeyScan scan, Call call) {
    call.admit(scan.width());
    return arrangement == null
        ? new PageReader(this, scan, call).run()
        : arrangement.read(size, call);
  }
}
