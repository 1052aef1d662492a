package io.saltpan.internal.counter;

import static io.saltpan.faults.Rig.resultOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.schema.TableName;
import io.saltpan.testing.Db;
import io.saltpan.testing.Sessions;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Instances that want a writer id at the same time, on a real node. */
class WriterLeaseTest {
  private final TableName table = new TableName(Db.KEYSPACE, Twin.freshKey());

  @BeforeEach
  void createThePool() {
    WriterTable.createIfMissing(Db.SESSION, table);
  }

  private WriterLease lease(CqlSession session) {
    return new WriterLease(
        table,
        new WriterTable(session, table),
        Clocks.SYSTEM,
        Duration.ofMinutes(5),
        Duration.ofSeconds(1));
  }

  @Test
  void anInstanceThatIsOutbidMovesOnWithoutATransaction() {
    CompletableFuture<Void> bidStored = new CompletableFuture<>();
    CompletableFuture<Void> resumed = new CompletableFuture<>();
    List<SimpleStatement> sent = new CopyOnWriteArrayList<>();
    CqlSession slow =
        Sessions.answering(
            Db.SESSION,
            statement -> {
              SimpleStatement simple = (SimpleStatement) statement;
              sent.add(simple);
              return Db.SESSION
                  .executeAsync(simple)
                  .thenCompose(
                      answer ->
                          simple.getQuery().contains("SET bidder") && bidStored.complete(null)
                              ? resumed.thenApply(unused -> answer)
                              : CompletableFuture.completedFuture(answer));
            });
    CompletableFuture<WriterLease.Turn> outbid = lease(slow).nextTurn();
    resultOf(bidStored);

    assertThat(resultOf(lease(Db.SESSION).nextTurn()).slot()).endsWith(":0");
    resumed.complete(null);

    assertThat(resultOf(outbid).slot()).endsWith(":1");
    assertThat(sent)
        .filteredOn(statement -> statement.getQuery().contains(" IF "))
        .allMatch(statement -> statement.getPositionalValues().contains(1));
    assertThat(sent)
        .as("requests that do not wait for as long as the session allows")
        .allMatch(statement -> statement.getTimeout() != null);
  }

  @Tag("soak")
  @Test
  void aHundredInstancesThatStartTogetherAllGetAnId() {
    try (CqlSession session = Cassandra.shared().sessionBuilder().build()) {
      List<CompletableFuture<WriterLease.Turn>> turns =
          Stream.generate(() -> lease(session).nextTurn()).limit(100).toList();

      assertThat(
              turns.stream()
                  .map(turn -> Integer.parseInt(resultOf(turn).slot().replaceAll(".*:", ""))))
          .doesNotHaveDuplicates()
          .allMatch(id -> id < 400);
    }
  }
}
