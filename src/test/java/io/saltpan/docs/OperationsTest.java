package io.saltpan.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.DeadlineExceededException;
import io.saltpan.Page;
import io.saltpan.Saltpan;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Rig;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Runs the examples of docs/operations.md. */
class OperationsTest {
  private static final String TABLE = Rig.scoresTable();

  private final Script script = new Script(Db.SESSION);
  private final CqlSession session = script.session();

  record Score(String board, int score, String player, String note) {}

  @Test
  void aDeadline() {
    try (Saltpan pan = Saltpan.builder(session).build()) {
      BucketedTable<Score> scores = pan.table(TABLE, Score.class).buckets("bucket", 4).open();
      script.reply(sent -> new CompletableFuture<>());

      BucketedTable<Score> quick =
          scores.with(CallOptions.none().withDeadline(Duration.ofMillis(500)));

      assertThatThrownBy(() -> quick.query("weekly").first(10))
          .isInstanceOf(DeadlineExceededException.class)
          .hasMessageContaining("500 ms");
    }
  }

  @Test
  void ownPolicies() {
    RetryRegistry retries = RetryRegistry.of(RetryConfig.custom().maxAttempts(2).build());
    CircuitBreakerRegistry breakers =
        CircuitBreakerRegistry.of(CircuitBreakerConfig.custom().failureRateThreshold(25).build());
    BulkheadRegistry bulkheads =
        BulkheadRegistry.of(BulkheadConfig.custom().maxConcurrentCalls(500).build());

    Saltpan pan =
        Saltpan.builder(session)
            .retries(retries)
            .circuitBreakers(breakers)
            .bulkheads(bulkheads)
            .maxRequests(128)
            .maxQueued(2048)
            .build();

    try (pan) {
      BucketedTable<Score> scores = pan.table(TABLE, Score.class).buckets("bucket", 4).open();
      script.reply(Errors::lose);

      assertThatThrownBy(() -> scores.delete("weekly", 1, "p")).hasMessageContaining("2 attempt");
      CircuitBreaker writes = breakers.find("saltpan:" + TABLE + ":write").orElseThrow();
      assertThat(writes.getMetrics().getNumberOfFailedCalls()).isEqualTo(1);
      assertThat(bulkheads.find("saltpan")).isPresent();
    }
  }

  @Test
  void theCacheAndItsMetrics() {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (Saltpan pan = Saltpan.builder(session).metrics(registry).build()) {
      BucketedTable<Score> scores =
          pan.table(TABLE, Score.class)
              .buckets("bucket", 4)
              .cacheFor(Duration.ofSeconds(30))
              .open();

      Page<Score> read = scores.query("daily").first(100);
      Page<Score> hit = scores.query("daily").first(100); // hit.cost() is all zero

      assertThat(read.cost().requests()).isPositive();
      assertThat(hit.cost()).isEqualTo(new Page.Cost(0, 0, 0, 0));
      assertThat(registry.get("saltpan.cache.hits").counter().count()).isEqualTo(1);
    }
  }
}
