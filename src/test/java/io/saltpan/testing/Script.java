package io.saltpan.testing;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/**
 * A real session whose replies a test can delay, lose or replace. It sees the requests for users'
 * tables; those for Saltpan's stored layouts pass untouched.
 */
public final class Script {

  /** A request that Saltpan made, and that has not gone to the server yet. */
  public record Sent(Statement<?> statement, CqlSession server) {

    /** Sends it for real. */
    public CompletableFuture<AsyncResultSet> execute() {
      return server.executeAsync(statement).toCompletableFuture();
    }

    /** The statement, or the first of a batch. */
    public BoundStatement first() {
      return (BoundStatement)
          (statement instanceof BatchStatement batch ? batch.iterator().next() : statement);
    }

    public String cql() {
      return first().getPreparedStatement().getQuery();
    }

    public boolean isRead() {
      return cql().startsWith("SELECT");
    }

    /** The value bound to an {@code int} column named {@code bucket}. */
    public int bucket() {
      return first().getInt("bucket");
    }
  }

  private final CqlSession session;
  private final AtomicInteger requests = new AtomicInteger();
  private volatile Function<Sent, CompletableFuture<AsyncResultSet>> replies = Sent::execute;

  public Script(CqlSession server) {
    session = Sessions.answering(server, statement -> answer(new Sent(statement, server)));
  }

  private CompletableFuture<AsyncResultSet> answer(Sent sent) {
    boolean prepared =
        sent.statement() instanceof BoundStatement || sent.statement() instanceof BatchStatement;
    if (!prepared || sent.cql().contains("saltpan_layouts")) {
      return sent.execute();
    }
    requests.incrementAndGet();
    return replies.apply(sent);
  }

  /** The session to hand to Saltpan. */
  public CqlSession session() {
    return session;
  }

  /** Answers each request from now on with the function's future. */
  public void reply(Function<Sent, CompletableFuture<AsyncResultSet>> function) {
    replies = function;
  }

  /** Lets requests through again. */
  public void heal() {
    reply(Sent::execute);
  }

  /** How many requests were made since this was last asked. */
  public int takeRequests() {
    return requests.getAndSet(0);
  }
}
