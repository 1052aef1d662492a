package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchStatementBuilder;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.StatementBuilder;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One statement or batch to send to the cluster, which may take several attempts. */
public sealed interface Request {

  /** The buckets that it concerns, for errors. */
  List<Integer> buckets();

  List<LazyStatement.WithValues> statements();

  /** Builds the next attempt from the prepared {@link #statements}. It sets no page size. */
  StatementBuilder<?, ?> attempt(List<PreparedStatement> prepared);

  /** Whether another attempt is safe, given that an earlier one may have been applied. */
  boolean mayRepeat();

  /** A query, which is always safe to repeat. */
  sealed interface Select extends Request {
    LazyStatement.WithValues select();

    /** The most rows that its answer may have. A guardrail can make that fewer. */
    int pageSize();

    /** How many values its {@code IN} lists, or zero if it has none. */
    int listLength();

    @Override
    default List<LazyStatement.WithValues> statements() {
      return List.of(select());
    }

    @Override
    default boolean mayRepeat() {
      return true;
    }
  }

  /** One page of one partition. One with an {@code IN} is sent under {@link Call#replanning}. */
  record ReadPartition(
      int bucket,
      LazyStatement.WithValues select,
      int pageSize,
      @Nullable ByteBuffer pagingState,
      int listLength)
      implements Select {

    /** A read without an {@code IN}. */
    public ReadPartition(
        int bucket,
        LazyStatement.WithValues select,
        int pageSize,
        @Nullable ByteBuffer pagingState) {
      this(bucket, select, pageSize, pagingState, 0);
    }

    /** The read of the page that follows an answer to this one. */
    public ReadPartition after(AsyncResultSet answer, int rows) {
      return new ReadPartition(
          bucket, select, rows, answer.getExecutionInfo().getPagingState(), listLength);
    }

    @Override
    public List<Integer> buckets() {
      return List.of(bucket);
    }

    @Override
    public StatementBuilder<?, ?> attempt(List<PreparedStatement> prepared) {
      return select.builder(prepared.get(0)).setPagingState(pagingState).setIdempotence(true);
    }
  }

  /** The first rows of several partitions, whose replicas are those of {@code token}. */
  record ReadGroup(
      List<Integer> buckets, LazyStatement.WithValues select, int pageSize, Token token)
      implements Select {

    @Override
    public int listLength() {
      return buckets.size();
    }

    @Override
    public StatementBuilder<?, ?> attempt(List<PreparedStatement> prepared) {
      return select.builder(prepared.get(0)).setRoutingToken(token).setIdempotence(true);
    }
  }

  /** One statement, or a batch of them. */
  record WriteStatements(
      List<Integer> buckets,
      List<LazyStatement.WithValues> statements,
      boolean logged,
      AttemptTimestamps timestamps)
      implements Request {

    @Override
    public StatementBuilder<?, ?> attempt(List<PreparedStatement> prepared) {
      return builder(prepared)
          .setQueryTimestamp(timestamps.next())
          .setIdempotence(timestamps.idempotent());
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
    public boolean mayRepeat() {
      return timestamps.mayRepeat();
    }
  }
}
