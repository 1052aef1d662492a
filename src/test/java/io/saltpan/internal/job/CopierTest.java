package io.saltpan.internal.job;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.saltpan.CallOptions;
import io.saltpan.Saltpan;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.index.PeriodIndex;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.ResilienceRegistries;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CopierTest {
  private final Script script = new Script(SESSION);
  private final RequestEngine engine =
      new RequestEngine(
          script.session(), ResilienceRegistries.defaults(), 64, 1024, 1, Meters.NONE, null);

  private final List<String> events = new ArrayList<>();

  @AfterEach
  void close() {
    engine.close();
  }

  /** Its first check fails. */
  private final class DoubtfulSink implements CopySink {
    private final Thread jobThread = Thread.currentThread();

    @Override
    public void check() {
      assertThat(Thread.currentThread()).isSameAs(jobThread);
      events.add("check after " + script.takeRequests() + " read");
      if (events.size() == 1) {
        throw new IllegalStateException("the schema has changed");
      }
    }

    @Override
    public CompletableFuture<Void> write(List<PartitionRows> pages, int elapsed, Call call) {
      pages.forEach(page -> page.rows().forEach(row -> events.add("write " + row.getInt(0))));
      return Futures.done();
    }
  }

  @Test
  void rowsAreCheckedBeforeTheyAreWrittenAndReadAgainIfThatFails() {
    String name = Db.table("(k int, c int, PRIMARY KEY (k, c))");
    SESSION.execute("INSERT INTO " + name + " (k, c) VALUES (1, 7)");
    JobSteps copier = copier(name, new DoubtfulSink());
    copier.step();
    assertThat(script.takeRequests()).as("the listing").isOne();

    assertThatThrownBy(copier::step).hasMessage("the schema has changed");
    while (copier.step().isPresent()) {}

    assertThat(events).containsExactly("check after 1 read", "check after 1 read", "write 7");
    assertThat(copier.rows()).isOne();
  }

  private JobSteps copier(String name, CopySink sink) {
    record Key(int k) {}
    try (Saltpan pan = Saltpan.builder(SESSION).build()) {
      // It creates the table in which the checkpoint is kept.
      pan.table(name, Key.class).open();
    }
    TableSchema schema = SchemaReader.read(SESSION, TableName.parse(name, Optional.empty()));
    KeyStructure structure = KeyStructure.of(schema, Optional.empty(), Optional.empty());
    Table table =
        new Table(
            structure, new Salt.Hash(List.of()), null, null, new PeriodIndex(structure.schema()));
    return Copier.ofAll(
        new JobClient(engine, table, CallOptions.none()),
        new CopySource(schema, structure.partition(), table.statements(), List.of("c"), List.of()),
        sink,
        new Checkpoint(new LayoutTable(SESSION, schema.name()), "copy"),
        1000);
  }
}
