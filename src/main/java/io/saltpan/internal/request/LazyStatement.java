package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import io.saltpan.internal.cql.Unset;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A CQL statement that is prepared when first sent, and again if that failed. */
public final class LazyStatement {
  private final String cql;
  private volatile @Nullable CompletableFuture<PreparedStatement> prepared;

  LazyStatement(String cql) {
    this.cql = cql;
  }

  /** This statement with its raw values, which may be null or {@link Unset}. */
  public WithValues bind(List<? extends @Nullable ByteBuffer> values) {
    return new WithValues(this, values);
  }

  CompletableFuture<PreparedStatement> prepare(CqlSession session) {
    CompletableFuture<PreparedStatement> known = prepared;
    if (known == null || known.isCompletedExceptionally()) {
      // Racing threads are harmless: the driver gives them one preparation.
      known = session.prepareAsync(cql).toCompletableFuture();
      prepared = known;
    }
    return known;
  }

  /** A statement with its values. */
  public record WithValues(LazyStatement statement, List<? extends @Nullable ByteBuffer> values) {

    /** The replicas of its partition, or of a token. They are not known until it is prepared. */
    Set<Node> replicas(ReplicaChooser chooser, @Nullable Token token) {
      CompletableFuture<PreparedStatement> known = statement.prepared;
      return known == null || !known.isDone() || known.isCompletedExceptionally()
          ? Set.of()
          : chooser.replicasOf(builder(known.join()).setRoutingToken(token).build());
    }

    BoundStatementBuilder builder(PreparedStatement prepared) {
      BoundStatementBuilder builder = prepared.boundStatementBuilder();
      for (int i = 0; i < values.size(); i++) {
        ByteBuffer value = values.get(i);
        if (!Unset.is(value)) {
          builder = builder.setBytesUnsafe(i, value);
        }
      }
      return builder;
    }
  }
}
