package io.saltpan.cache;

import static io.saltpan.faults.Rig.BUCKETS;
import static io.saltpan.faults.Rig.REQUESTS_PER_PAGE;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.RequestFailedException;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Gate;
import io.saltpan.faults.Rig;
import io.saltpan.faults.Rig.Score;
import io.saltpan.testing.Db;
import io.saltpan.testing.MovableClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharedReadsTest {
  private final MovableClock clock = MovableClock.atNoon();
  private final Rig rig = new Rig(Rig.bulkheadOf(2), pan -> pan.clock(clock));

  record Event(String severity, Instant ts, int id) {}

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void aThousandIdenticalReadsCostTwoFanOutsAndOnePermit() {
    List<Score> rows = rig.fill(5);
    Gate gate = rig.holdAll();

    List<CompletionStage<Page<Score>>> reads =
        Stream.generate(() -> rig.top().firstAsync(100)).limit(1000).toList();
    assertThat(rig.callsInBulkhead()).isEqualTo(1);
    gate.open();

    reads.forEach(read -> assertThat(resultOf(read).items()).isEqualTo(rows));
    assertThat(rig.script.takeRequests()).isEqualTo(2 * REQUESTS_PER_PAGE);
    assertThat(rig.count("saltpan.reads.shared")).isEqualTo(998);
  }

  @Test
  void soDoReadsOfTheLastHourOnAMovingClock() {
    String name =
        Db.table(
            """
            (severity text, day text, bucket int, ts timestamp, id int,
             PRIMARY KEY ((severity, day, bucket), ts, id)) WITH CLUSTERING ORDER BY (ts DESC, id ASC)
            """);
    BucketedTable<Event> events =
        rig.pan
            .table(name, Event.class)
            .buckets("bucket", BUCKETS)
            .timeBuckets("day", "ts", Duration.ofDays(1))
            .open();
    Event recent = new Event("ERROR", clock.instant(), 1);
    Event ageing = new Event("ERROR", clock.instant().minus(Duration.ofMinutes(59)), 2);
    events.putAll(List.of(recent, ageing));
    rig.script.takeRequests();
    Gate gate = rig.holdAll();

    List<CompletionStage<Page<Event>>> reads = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      reads.add(events.query("ERROR").last(Duration.ofHours(1)).firstAsync(100));
      clock.advance(Duration.ofSeconds(1));
    }
    gate.open();

    assertThat(resultOf(reads.remove(0)).items()).containsExactly(recent, ageing);
    reads.forEach(read -> assertThat(resultOf(read).items()).containsExactly(recent));
    assertThat(rig.script.takeRequests()).isEqualTo(2 * REQUESTS_PER_PAGE);
  }

  @Test
  void aCallerSeesWhatAnotherInstanceWroteBeforeItsCall() {
    rig.fill(1);
    Gate gate = rig.holdAll();
    CompletionStage<Page<Score>> early = rig.top().firstAsync(10);
    gate.awaitAnswers(REQUESTS_PER_PAGE);

    try (Rig other = new Rig()) {
      other.scores.put(rig.score(2));
    }
    CompletionStage<Page<Score>> late = rig.top().firstAsync(10);
    gate.open();

    assertThat(resultOf(early).items()).containsExactly(rig.score(1));
    assertThat(resultOf(late).items()).containsExactly(rig.score(2), rig.score(1));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void oneCallerCancelsAndTheOthersSucceed(int quitter) {
    List<Score> rows = rig.fill(3);
    Gate gate = rig.holdAll();
    List<CompletionStage<Page<Score>>> reads =
        new ArrayList<>(Stream.generate(() -> rig.top().firstAsync(10)).limit(3).toList());

    assertThat(reads.remove(quitter).toCompletableFuture().cancel(true)).isTrue();
    gate.open();

    reads.forEach(read -> assertThat(resultOf(read).items()).isEqualTo(rows));
  }

  @Test
  void aFlightThatEveryoneHasLeftIsNotSent() {
    Gate gate = rig.holdAll();
    CompletionStage<Page<Score>> leader = rig.top().firstAsync(10);

    assertThat(rig.top().firstAsync(10).toCompletableFuture().cancel(false)).isTrue();
    gate.open();

    resultOf(leader);
    rig.assertNothingIsHeld();
    assertThat(rig.script.takeRequests()).isEqualTo(REQUESTS_PER_PAGE);
  }

  @Test
  void followersDoNotInheritTheFailureOfTheFlightBefore() {
    List<Score> rows = rig.fill(3);
    CompletableFuture<AsyncResultSet> reply = new CompletableFuture<>();
    rig.script.reply(sent -> reply);
    CompletionStage<Page<Score>> leader = rig.top().firstAsync(10);
    CompletionStage<Page<Score>> follower = rig.top().firstAsync(10);
    eventually().until(() -> reply.getNumberOfDependents() == REQUESTS_PER_PAGE);

    rig.script.heal();
    reply.completeExceptionally(Errors.invalid("no"));

    assertThat(failureOf(leader)).isInstanceOf(RequestFailedException.class);
    assertThat(resultOf(follower).items()).isEqualTo(rows);
  }

  @Test
  void readsAtDifferentConsistencyLevelsAreNotShared() {
    Gate gate = rig.holdAll();
    CallOptions all = CallOptions.none().withConsistency(ConsistencyLevel.ALL);

    CompletionStage<?> weak = rig.top().firstAsync(10);
    CompletionStage<?> strong = rig.scores.with(all).query(rig.board).firstAsync(10);

    assertThat(rig.callsInBulkhead()).isEqualTo(2);
    gate.open();
    resultOf(weak);
    resultOf(strong);
  }
}
