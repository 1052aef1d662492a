package io.saltpan.internal.facade;

import io.saltpan.internal.mapping.Mapping;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The rows of a long read, which a {@link RowStream} or a {@link RowPublisher} takes a chunk at a
 * time.
 *
 * @param next gives the next rows, and none only at the end. One call runs at a time.
 * @param isPastEnd whether a row, and all that follow it, are to be left out
 */
record RowChunks<T>(
    Mapping<T> mapping,
    Function<Call, CompletableFuture<List<RawRow>>> next,
    Predicate<RawRow> isPastEnd) {
  RowChunks(Mapping<T> mapping, Function<Call, CompletableFuture<List<RawRow>>> next) {
    this(mapping, next, row -> false);
  }
}
