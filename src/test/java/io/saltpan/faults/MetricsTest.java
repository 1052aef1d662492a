package io.saltpan.faults;

import static io.saltpan.faults.Rig.BUCKETS;
import static io.saltpan.faults.Rig.SCORES;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.within;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.datastax.oss.driver.api.core.CqlSession;
import io.micrometer.core.instrument.Metrics;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Timer;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.faults.Rig.Score;
import io.saltpan.testing.Db;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MetricsTest {

  @Test
  void theMetersAgreeWithThePagesAndHoldNoKey() {
    try (Rig rig = new Rig()) {
      rig.fill(50);
      Query<Score> top = rig.cachedScores().query(rig.board);
      AtomicBoolean first = new AtomicBoolean(true);
      rig.script.reply(sent -> first.getAndSet(false) ? Errors.lose(sent) : sent.execute());

      Page.Cost cost = top.first(10).cost();
      assertThat(top.first(10).cost()).isEqualTo(new Page.Cost(0, 0, 0, 0));
      assertThatIllegalArgumentException().isThrownBy(() -> top.first(0));

      assertThat(cost.requests()).isEqualTo(rig.script.takeRequests());
      assertThat(rig.meters.get("saltpan.read.requests").summary().totalAmount())
          .isEqualTo(cost.requests());
      assertThat(rig.count("saltpan.rows.fetched")).isEqualTo(cost.rowsFetched()).isGreaterThan(10);
      assertThat(rig.count("saltpan.rows.returned")).isEqualTo(20);
      assertThat(rig.count("saltpan.retries")).isEqualTo(cost.retries()).isEqualTo(1);
      assertThat(rig.count("saltpan.cache.misses")).isEqualTo(1);
      assertThat(rig.count("saltpan.cache.hits")).isEqualTo(1);
      assertThat(calls(rig, "put_all", "ok").count()).isEqualTo(1);
      assertThat(calls(rig, "page", "invalid").count()).isEqualTo(1);
      assertThat(calls(rig, "page", "ok").count()).isEqualTo(2);
      assertThat(calls(rig, "page", "ok").totalTime(TimeUnit.NANOSECONDS)).isPositive();
      assertThat(rig.meters.getMeters())
          .flatMap(meter -> meter.getId().getTags())
          .noneMatch(tag -> tag.getValue().contains(rig.board))
          .extracting(Tag::getKey)
          .containsOnly("table", "operation", "outcome", "saltpan");
    }
  }

  @Test
  void aBucketThatRunsDryCountsAsATopUp() {
    try (Rig rig = Rig.ungrouped()) {
      BucketedTable<Score> skewed =
          rig.pan
              .table(Rig.scoresTable(), Score.class)
              .buckets("bucket", BUCKETS)
              .spreadBy("player")
              .open();
      skewed.putAll(IntStream.range(0, 100).mapToObj(rig::score).toList());

      Page.Cost cost = skewed.query(rig.board).first(90).cost();

      assertThat(rig.count("saltpan.topups")).isPositive().isEqualTo(cost.requests() - BUCKETS);
    }
  }

  @Test
  void eachWayToFailHasItsOutcome() {
    try (Rig rig = new Rig()) {
      rig.failAll(() -> Errors.invalid("no"));
      failureOf(rig.scores.putAsync(rig.score(1)));
      rig.failAll(Errors::throttled);
      failureOf(rig.scores.putAllAsync(List.of(rig.score(1))));
      rig.holdAll();
      failureOf(rig.scores.with(within(1)).putAsync(rig.score(1)));
      rig.scores.putAsync(rig.score(1)).toCompletableFuture().cancel(false);
      rig.breaker(SCORES, "write").transitionToForcedOpenState();
      failureOf(rig.scores.putAsync(rig.score(1)));

      eventually()
          .untilAsserted(
              () ->
                  assertThat(rig.meters.get("saltpan.calls").timers())
                      .map(t -> t.getId().getTag("operation") + " " + t.getId().getTag("outcome"))
                      .containsExactlyInAnyOrder(
                          "put failed",
                          "put_all overload",
                          "put deadline",
                          "put cancelled",
                          "put circuit_open"));
      assertThat(rig.count("saltpan.rejections")).isEqualTo(1);
    }
  }

  @Test
  void byDefaultTheyGoToTheGlobalRegistryAndTheGaugesLeaveOnClose() {
    int before = Metrics.globalRegistry.find("saltpan.requests.queued").gauges().size();

    Saltpan pan = Saltpan.builder(Db.SESSION).build();
    assertThat(Metrics.globalRegistry.find("saltpan.requests.queued").gauges()).hasSize(before + 1);
    pan.close();

    assertThat(Metrics.globalRegistry.find("saltpan.requests.queued").gauges()).hasSize(before);
  }

  @Test
  void theLibraryRunsWithoutMicrometer() throws Exception {
    URL[] classes = {locationOf(Saltpan.class), locationOf(Application.class)};
    ClassLoader librariesButMicrometer =
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("io.micrometer.") || name.startsWith("io.saltpan.")) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };

    try (URLClassLoader loader = new URLClassLoader(classes, librariesButMicrometer)) {
      Object rows =
          loader
              .loadClass(Application.class.getName())
              .getMethod("run", CqlSession.class, String.class, int.class)
              .invoke(null, Db.SESSION, SCORES, BUCKETS);

      assertThat(rows).isEqualTo(List.of("written without Micrometer"));
    }
  }

  /** Loaded apart from the tests, with its own copy of Saltpan. */
  public static final class Application {
    record Line(String board, int score, String player, String note) {}

    private Application() {}

    public static List<String> run(CqlSession session, String table, int buckets) {
      try (Saltpan pan = Saltpan.builder(session).build()) {
        BucketedTable<Line> lines =
            pan.table(table, Line.class)
                .buckets("bucket", buckets)
                .cacheFor(Duration.ofMinutes(1))
                .open();
        lines.put(new Line("plain", 1, "p", "written without Micrometer"));
        return lines.query("plain").first(5).items().stream().map(Line::note).toList();
      }
    }
  }

  private static URL locationOf(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }

  private static Timer calls(Rig rig, String operation, String outcome) {
    return rig.meters
        .get("saltpan.calls")
        .tags("table", SCORES, "operation", operation, "outcome", outcome)
        .timer();
  }
}
