package io.saltpan.internal.scan;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Requests one page, and tells the server's tombstone limit apart from other failures. */
final class PageAttempt {

  private PageAttempt() {}

  /** Gives the page, or nothing if the request met the server's tombstone limit. */
  static CompletableFuture<Optional<AsyncResultSet>> send(
      Call call, LazyStatement.WithValues select, int rows, @Nullable ByteBuffer pagingState) {
    return call.send(List.of(new Request.Select(List.of(), select, rows, pagingState, 0, null)))
        .thenApply(answers -> Optional.of(answers.get(0)))
        .exceptionallyCompose(
            error ->
                ErrorKind.isTombstoneLimit(error)
                    ? CompletableFuture.completedFuture(Optional.empty())
                    : CompletableFuture.failedFuture(error));
  }
}
