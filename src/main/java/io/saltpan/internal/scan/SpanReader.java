package io.saltpan.internal.scan;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.request.Call;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads all rows in a span of tokens, by {@link RingPosition} and then in clustering order.
 *
 * <p>One paged query serves the whole span, however many partitions it has. If a request meets the
 * server's tombstone limit, what is left of the span is read in pieces. In a narrow piece that
 * still fails, the partitions are listed and read one by one, which gets past their tombstones.
 */
public final class SpanReader {

  /** Sends one request, and puts the steps for whatever that leaves unread at the queue's head. */
  private interface Step {
    CompletableFuture<List<Row>> run(int rows, Call call);
  }

  private final CopySource source;

  /** Bounded, since a span can be split only a few times, and a listing gives few partitions. */
  private final List<Step> steps = new ArrayList<>();

  /**
   * Prepares a reading, and sends nothing yet.
   *
   * @param source must select the partition key, and have no prefix
   * @param after a row in the span to start after, or null for all
   */
  public SpanReader(CopySource source, TokenSpan tokens, @Nullable RowAddress after) {
    this.source = source;
    if (after == null) {
      steps.add(query(tokens, null, null));
    } else {
      resume(tokens, after, rest -> List.of(query(rest, null, null)));
    }
  }

  public boolean hasNext() {
    return !steps.isEmpty();
  }

  /**
   * Sends one request for at most so many rows, and gives perhaps none although more follow. It
   * must not be called before the last call has succeeded. Fails with a {@link
   * TombstoneLimitException} where no request is narrow enough.
   */
  public CompletableFuture<List<Row>> next(int rows, Call call) {
    return steps.remove(0).run(rows, call);
  }

  /** {@code last} is the last row that earlier pages of this query gave. */
  private Step query(
      TokenSpan tokens, @Nullable ByteBuffer pagingState, @Nullable RowAddress last) {
    return (size, call) ->
        PageAttempt.send(call, source.select(tokens), size, pagingState)
            .thenApply(
                answer -> {
                  if (answer.isEmpty()) {
                    narrow(tokens, last);
                    return List.of();
                  }
                  AsyncResultSet page = answer.get();
                  List<Row> rows = new ArrayList<>(page.remaining());
                  page.currentPage().forEach(rows::add);
                  if (page.hasMorePages()) {
                    RowAddress reached =
                        rows.isEmpty() ? last : source.addressOf(rows.get(rows.size() - 1));
                    steps.add(0, query(tokens, page.getExecutionInfo().getPagingState(), reached));
                  }
                  return rows;
                });
  }

  private void narrow(TokenSpan failed, @Nullable RowAddress last) {
    if (last == null) {
      steps.addAll(0, inPieces(failed));
    } else {
      resume(failed, last, this::inPieces);
    }
  }

  private List<Step> inPieces(TokenSpan tokens) {
    return tokens.isNarrow()
        ? List.of(listing(new PartitionLister(source, tokens), null))
        : tokens.split().stream().map(piece -> query(piece, null, null)).toList();
  }

  /**
   * Queues what follows a row: the rest of its partition, any later partitions that share its
   * token, and then the later tokens.
   */
  private void resume(
      TokenSpan tokens, RowAddress row, Function<TokenSpan, List<Step>> laterTokens) {
    RingPosition position = source.positionOf(row.partition());
    long token = position.token();
    if (token < tokens.last()) {
      steps.addAll(0, laterTokens.apply(new TokenSpan(token + 1, tokens.last())));
    }
    steps.add(0, listing(new PartitionLister(source, new TokenSpan(token, token)), position));
    readFirst(source.openAfter(row));
  }

  private Step listing(PartitionLister lister, @Nullable RingPosition after) {
    return (size, call) ->
        lister
            .next(call)
            .thenApply(
                found -> {
                  if (lister.hasNext()) {
                    steps.add(0, listing(lister, after));
                  }
                  found.stream()
                      .map(PartitionLister.Listed::partition)
                      .filter(
                          partition ->
                              after == null || source.positionOf(partition).compareTo(after) > 0)
                      .sorted(Comparator.comparing(source::positionOf).reversed())
                      .forEachOrdered(partition -> readFirst(source.open(partition, null)));
                  return List.of();
                });
  }

  private void readFirst(UnreadRows unread) {
    if (!unread.isEmpty()) {
      steps.add(
          0,
          (size, call) ->
              unread
                  .fetch(size, call)
                  .thenApply(
                      fetched -> {
                        readFirst(fetched.rest());
                        return fetched.rows();
                      }));
    }
  }
}
