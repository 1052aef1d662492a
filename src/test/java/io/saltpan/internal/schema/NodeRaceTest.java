package io.saltpan.internal.schema;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Sessions.answering;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Requests whose first node is slow. Only the later attempts name a node. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class NodeRaceTest {
  private static final SimpleStatement KEYSPACES =
      SimpleStatement.newInstance("SELECT keyspace_name FROM system_schema.keyspaces")
          .setPageSize(2);

  @Test
  void aSlowFirstAttemptIsNotGivenUp() {
    CompletableFuture<Void> othersAsked = new CompletableFuture<>();
    CqlSession busy =
        answering(
            SESSION,
            statement -> {
              if (statement.getNode() == null) {
                return othersAsked.thenCompose(unused -> SESSION.executeAsync(statement));
              }
              othersAsked.complete(null);
              return new CompletableFuture<>();
            });

    assertThat(NodeRace.execute(busy, KEYSPACES))
        .extracting(row -> row.getString(0))
        .contains("system", "system_auth", "system_schema");
    assertThat(othersAsked).isDone();
  }

  @Test
  void anotherNodesRowsOrRefusalDoNotWaitForOneThatHangs() {
    CqlSession hanging =
        answering(
            SESSION, statement -> statement.getNode() == null ? new CompletableFuture<>() : null);

    assertThat(NodeRace.execute(hanging, KEYSPACES)).hasSizeGreaterThan(2);
    assertThatThrownBy(() -> NodeRace.execute(hanging, KEYSPACES.setQuery("SELECT * FROM no.such")))
        .isInstanceOf(InvalidQueryException.class);
  }
}
