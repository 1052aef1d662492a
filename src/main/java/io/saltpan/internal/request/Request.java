package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchStatementBuilder;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.StatementBuilder;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One statement or batch to send to the cluster, which may take several attempts. */
public sealed interface Request {
  /** The {@link #buckets} of a request for the period index. */
  List<Integer> TO_INDEX = List.of();

  /** The buckets that it concerns, for errors. */
  List<Integer> buckets();

  /** Whether it can change what reads return. A row of the period index alone cannot. */
  default boolean changesRows() {
    return this instanceof WriteStatements && !buckets().isEmpty();
  }

  List<LazyStatement.WithValues> statements();

  /** Builds the attempt that follows {@code sent} others. It sets no page size. */
  StatementBuilder<?, ?> attempt(List<PreparedStatement> prepared, int sent);

  /** Whether another attempt is safe, given that one of those sent may have been applied. */
  boolean mayRepeat(int sent);

  /** The nodes that hold its rows, as far as that is known. */
  Set<Node> replicas(ReplicaChooser chooser);

  /** Null unless it may share a request with other puts: see {@link PutCombiner}. */
  default @Nullable Combinable combinable() {
    return null;
  }

  /**
   * A put to one partition that is safe to repeat.
   *
   * @param bytes those of its values
   * @param timestamped gives its statements with a timestamp in each, since a batch has only one
   */
  record Combinable(
      List<ByteBuffer> partition,
      long bytes,
      Supplier<List<LazyStatement.WithValues>> timestamped) {}

  /**
   * Where a read of several partitions goes.
   *
   * @param token that of one of the partitions
   * @param node a replica of all of them, or null if they all have the replicas of the token
   */
  record Route(Token token, @Nullable Node node) {}

  /**
   * One page of a query, on one partition or on several that have a replica in common.
   *
   * @param pageSize the most rows that its answer may have. A guardrail can make that fewer.
   * @param listLength how many values its {@code IN} lists, or zero if it has none. See {@link
   *     ListTooLongException}.
   * @param route where to send it, if it reads several partitions
   */
  record Select(
      List<Integer> buckets,
      LazyStatement.WithValues select,
      int pageSize,
      @Nullable ByteBuffer pagingState,
      int listLength,
      @Nullable Route route)
      implements Request {
    /** A read of one partition, without an {@code IN}. */
    public Select(
        int bucket,
        LazyStatement.WithValues select,
        int pageSize,
        @Nullable ByteBuffer pagingState) {
      this(List.of(bucket), select, pageSize, pagingState, 0, null);
    }

    /** The read of the page that follows an answer to this one. */
    public Select after(AsyncResultSet answer, int rows) {
      return new Select(
          buckets, select, rows, answer.getExecutionInfo().getPagingState(), listLength, route);
    }

    @Override
    public List<LazyStatement.WithValues> statements() {
      return List.of(select);
    }

    @Override
    public StatementBuilder<?, ?> attempt(List<PreparedStatement> prepared, int sent) {
      return select
          .builder(prepared.get(0))
          .setPagingState(pagingState)
          .setRoutingToken(route == null ? null : route.token())
          .setIdempotence(true);
    }

    @Override
    public boolean mayRepeat(int sent) {
      return true;
    }

    @Override
    public Set<Node> replicas(ReplicaChooser chooser) {
      return select.replicas(chooser, route == null ? null : route.token());
    }
  }

  /**
   * One write statement, or a batch of them. Its attempts normally share one timestamp, which makes
   * a repeat harmless. A non-frozen list is the exception: each attempt adds its elements anew, and
   * clears only those with earlier timestamps. Such a write owns a few consecutive microseconds,
   * and each attempt takes the next.
   *
   * @param ownedMicros how many timestamps it owns, or {@link #IDEMPOTENT} if it repeats the first
   */
  record WriteStatements(
      List<Integer> buckets,
      List<LazyStatement.WithValues> statements,
      boolean logged,
      long timestamp,
      int ownedMicros,
      @Nullable Combinable combinable)
      implements Request {
    public static final int IDEMPOTENT = 0;

    /** Statements on one partition that are safe to repeat. */
    public WriteStatements(int bucket, List<LazyStatement.WithValues> statements, long timestamp) {
      this(List.of(bucket), statements, false, timestamp, IDEMPOTENT, null);
    }

    @Override
    public StatementBuilder<?, ?> attempt(List<PreparedStatement> prepared, int sent) {
      return builder(prepared)
          .setQueryTimestamp(timestamp + Math.max(0, Math.min(sent, ownedMicros - 1)))
          .setIdempotence(ownedMicros == IDEMPOTENT);
    }

    private StatementBuilder<?, ?> builder(List<PreparedStatement> prepared) {
      if (statements.size() == 1) {
        return statements.get(0).builder(prepared.get(0));
      }
      BatchStatementBuilder batch =
          BatchStatement.builder(logged ? BatchType.LOGGED : BatchType.UNLOGGED);
      for (int i = 0; i < statements.size(); i++) {
        batch.addStatement(statements.get(i).builder(prepared.get(i)).build());
      }
      return batch;
    }

    @Override
    public boolean mayRepeat(int sent) {
      return ownedMicros == IDEMPOTENT || sent < ownedMicros;
    }

    @Override
    public Set<Node> replicas(ReplicaChooser chooser) {
      Set<Node> all = new HashSet<>();
      statements
          .subList(0, logged ? statements.size() : 1)
          .forEach(statement -> all.addAll(statement.replicas(chooser, null)));
      return all;
    }
  }
}
