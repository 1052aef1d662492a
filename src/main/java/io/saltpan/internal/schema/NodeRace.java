package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.QueryValidationException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * Gets past nodes that hang, for Saltpan's own small requests. The driver goes on choosing such a
 * node until a heartbeat fails, and does not try another after its own timeout. So a request first
 * gets a short time, and is then sent to several nodes at once.
 */
public final class NodeRace {
  /** How long a request waits for the node that the driver chose. */
  public static final Duration FIRST_TIMEOUT = Duration.ofMillis(250);

  private static final int OTHER_NODES = 4;

  private NodeRace() {}

  /** The connected ones of the preferred nodes, and a few others at random. */
  public static List<Node> entrants(CqlSession session, Set<Node> preferred) {
    List<Node> connected = new ArrayList<>(TableCreator.connectedNodes(session));
    Collections.shuffle(connected);
    return Stream.concat(
            connected.stream().filter(preferred::contains),
            connected.stream().filter(node -> !preferred.contains(node)).limit(OTHER_NODES))
        .toList();
  }

  /**
   * The first of one or more attempts to succeed. If none does, the failure of the first listed.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The outcomes end up in the result.
  public static <T> CompletableFuture<T> firstSuccess(List<CompletableFuture<T>> attempts) {
    CompletableFuture<T> result = new CompletableFuture<>();
    CompletableFuture.allOf(
            attempts.stream()
                .map(attempt -> attempt.thenAccept(result::complete))
                .toArray(CompletableFuture<?>[]::new))
        .exceptionallyCompose(any -> attempts.get(0).thenAccept(result::complete))
        .exceptionally(
            first -> {
              result.completeExceptionally(first);
              return null;
            });
    return result;
  }

  /**
   * The rows of a statement that any node can answer alone, and that changes nothing. Blocks.
   *
   * <p>The first attempt stays in the race, since it wins if all nodes are merely slow.
   */
  static List<Row> execute(CqlSession session, SimpleStatement statement) {
    SimpleStatement repeatable = statement.setIdempotent(true);
    CompletableFuture<Reply> first = send(session, repeatable);
    CompletableFuture<Reply> reply = first;
    if (!succeedsSoon(first)) {
      CompletableFuture<Reply> second =
          NodeState.readFromQuickest(session, null)
              .thenCompose(
                  quickest ->
                      first.isDone() && !first.isCompletedExceptionally()
                          ? first
                          : send(session, repeatable.setNode(quickest.node())));
      reply = firstSuccess(List.of(first, second));
    }
    AsyncResultSet page = await(await(reply).page());
    List<Row> rows = new ArrayList<>();
    page.currentPage().forEach(rows::add);
    while (page.hasMorePages()) {
      page = await(page.fetchNextPage().toCompletableFuture());
      page.currentPage().forEach(rows::add);
    }
    return rows;
  }

  /** What a node said: the first page, or a refusal, which any other node would repeat. */
  private record Reply(CompletableFuture<AsyncResultSet> page) {}

  private static CompletableFuture<Reply> send(CqlSession session, SimpleStatement statement) {
    CompletableFuture<AsyncResultSet> page = session.executeAsync(statement).toCompletableFuture();
    return page.thenApply(rows -> new Reply(page))
        .exceptionallyCompose(
            error ->
                error.getCause() instanceof QueryValidationException
                    ? CompletableFuture.completedFuture(new Reply(page))
                    : CompletableFuture.failedFuture(error));
  }

  private static boolean succeedsSoon(CompletableFuture<?> attempt) {
    try {
      attempt.get(FIRST_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
      return true;
    } catch (ExecutionException | TimeoutException e) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** As the driver's blocking methods do, this outlasts an interrupt and throws the cause. */
  private static <T> T await(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }
}
