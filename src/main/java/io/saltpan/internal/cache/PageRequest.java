package io.saltpan.internal.cache;

import io.saltpan.CallOptions;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.Read;
import io.saltpan.internal.request.Call;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What makes two reads of a page the same.
 *
 * @param arrangement chooses the page among the rows of {@code read}, or null for the first ones
 */
public record PageRequest(
    Read read, int size, CallOptions options, @Nullable Arrangement arrangement) {

  /** An order other than that of the clustering key. Those that give one page are equal. */
  public interface Arrangement {
    CompletableFuture<RawPage> read(int size, Call call);
  }

  public PageRequest(Read read, int size, CallOptions options) {
    this(read, size, options, null);
  }
}
