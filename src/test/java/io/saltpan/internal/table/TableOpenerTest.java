package io.saltpan.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.ResilienceRegistries;
import io.saltpan.internal.schema.TableName;
import io.saltpan.testing.Db;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TableOpenerTest {
  private final RequestEngine engine =
      new RequestEngine(Db.SESSION, ResilienceRegistries.defaults(), 8, 64, 1, Meters.NONE, null);
  private final TableName name = TableName.parse(Db.table("(k int PRIMARY KEY)"), Optional.empty());

  @AfterEach
  void close() {
    engine.close();
  }

  @Test
  void overlappingFirstOpensShareOneCatalog() {
    open(newOpener(), () -> {});
    TableOpener opener = newOpener();
    List<Table> overtaking = new ArrayList<>();

    Table overtaken = open(opener, () -> overtaking.add(open(opener, () -> {})));

    assertThat(overtaken.catalog()).isSameAs(overtaking.get(0).catalog());
  }

  private TableOpener newOpener() {
    return new TableOpener(
        engine, Clock.systemUTC(), Duration.ofSeconds(30), Duration.ofSeconds(1), dropped -> {});
  }

  private Table open(TableOpener opener, Runnable meanwhile) {
    return opener.open(
        name,
        TableDefinition.PLAIN,
        described -> {
          meanwhile.run();
          return described.table();
        },
        table -> {});
  }
}
