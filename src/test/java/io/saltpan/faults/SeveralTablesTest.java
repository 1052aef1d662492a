package io.saltpan.faults;

import static io.saltpan.faults.Rig.SCORES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.saltpan.Batch;
import io.saltpan.BucketedTable;
import io.saltpan.CircuitOpenException;
import io.saltpan.RequestFailedException;
import io.saltpan.faults.Rig.Score;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The breakers and metrics of a batch over two tables. */
class SeveralTablesTest {
  private static final List<String> TABLES = List.of(SCORES, Rig.scoresTable());

  private final Rig rig = new Rig();
  private final BucketedTable<Score> other =
      rig.pan.table(TABLES.get(1), Score.class).buckets("bucket", 2).open();
  private final Batch batch =
      rig.pan
          .batch()
          .put(rig.scores, rig.score(1))
          .put(other, rig.score(2))
          .put(rig.scores, rig.score(3));

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void eitherTablesOpenBreakerStopsItAndNoPermitIsKept() {
    for (String table : TABLES) {
      rig.breaker(table, "write").transitionToForcedOpenState();

      assertThatThrownBy(batch::run)
          .isInstanceOf(CircuitOpenException.class)
          .hasMessageContainingAll(TABLES.get(0), TABLES.get(1), "saltpan:" + table + ":write");

      assertThat(rig.script.takeRequests()).isZero();
      rig.assertNothingIsHeld();
      rig.breaker(table, "write").transitionToClosedState();
    }
  }

  @Test
  void itCountsOnceForEachTableAndRegistersNothingForThePair() {
    batch.run();
    rig.failAll(Errors::unavailable);
    assertThatThrownBy(batch::run)
        .isInstanceOf(RequestFailedException.class)
        .hasMessageContainingAll(TABLES.get(0), TABLES.get(1));

    for (String table : TABLES) {
      CircuitBreaker.Metrics breaker = rig.breaker(table, "write").getMetrics();
      assertThat(breaker.getNumberOfSuccessfulCalls()).isEqualTo(1);
      assertThat(breaker.getNumberOfFailedCalls()).isEqualTo(1);
      assertThat(
              rig.meters.get("saltpan.calls").tags("table", table, "operation", "batch").timers())
          .hasSize(2)
          .allMatch(timer -> timer.count() == 1);
    }
    assertThat(rig.policies.breakers().getAllCircuitBreakers()).hasSize(4);
    assertThat(rig.meters.getMeters())
        .map(meter -> meter.getId().getTag("table"))
        .containsOnly(TABLES.get(0), TABLES.get(1), null);
  }
}
