package io.saltpan.faults;

import static io.saltpan.faults.Rig.REQUESTS_PER_PAGE;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static io.saltpan.faults.Rig.within;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Rig.Score;
import io.saltpan.testing.Db;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CloseTest {
  private final Set<Thread> threadsBefore = Thread.getAllStackTraces().keySet();
  private final Rig rig = new Rig();

  @AfterEach
  void close() {
    rig.close();
  }

  private List<String> newThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !threadsBefore.contains(thread))
        .map(Thread::getName)
        .filter(name -> name.startsWith("saltpan-"))
        .toList();
  }

  @Test
  void runningCallsFinishNewOnesAreRefusedAndNoThreadIsLeft() {
    List<Score> rows = rig.fill(3);
    resultOf(rig.top().firstAsync(1));
    assertThat(newThreads()).hasSizeGreaterThanOrEqualTo(3);
    Gate gate = rig.holdAll();
    CompletionStage<Page<Score>> leader = rig.top().firstAsync(5);
    CompletionStage<Page<Score>> follower = rig.top().firstAsync(5);

    CompletableFuture<Void> closing = CompletableFuture.runAsync(rig.pan::close);
    eventually().until(() -> failureOf(rig.top().firstAsync(0)).getMessage().contains("closed"));
    assertThat(closing).isNotDone();
    gate.open();

    resultOf(closing);
    assertThat(newThreads()).isEmpty();
    assertThat(resultOf(leader).items()).isEqualTo(rows);
    assertThat(resultOf(follower).items()).isEqualTo(rows);
    assertThatThrownBy(() -> rig.scores.put(rig.score(1))).hasMessageContaining("closed");
    assertThat(Db.SESSION.isClosed()).isFalse();
  }

  @Test
  void callsThatDoNotFinishAreFailedAndTheirBlockedCallbacksInterrupted() {
    Gate gate = rig.holdAll();
    BucketedTable<Score> patient = rig.scores.with(within(3_600_000));
    CompletionStage<Void> write = patient.putAsync(rig.score(1));
    List<CompletionStage<Throwable>> blocked = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      blocked.add(
          patient
              .query(rig.board)
              .firstAsync(1)
              .handle((page, error) -> catchThrowable(new CountDownLatch(1)::await)));
    }
    gate.awaitAnswers(1 + REQUESTS_PER_PAGE);

    // An interrupt cuts the ten seconds short.
    Thread.currentThread().interrupt();
    rig.pan.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(newThreads()).isEmpty();
    assertThat(rig.callsInBulkhead()).isZero();
    assertThat((SaltpanException) failureOf(write))
        .hasMessageContaining("closed")
        .returns(true, SaltpanException::mayHaveBeenApplied);
    blocked.forEach(call -> assertThat(resultOf(call)).isInstanceOf(InterruptedException.class));
  }

  @Test
  void aCallbackMayCloseItsOwnInstance() {
    Gate gate = rig.holdAll();
    CompletionStage<Void> closed = rig.top().firstAsync(1).thenRun(rig.pan::close);

    gate.open();

    resultOf(closed);
    eventually().until(() -> newThreads().isEmpty());
  }

  @Test
  void anOpenStreamFailsInsteadOfEndingEarly() {
    rig.fill(1000);
    Iterator<Score> rows = rig.top().stream().iterator();
    assertThat(rows.next()).isEqualTo(rig.score(1000));

    rig.pan.close();

    assertThatThrownBy(() -> rows.forEachRemaining(row -> {}))
        .isInstanceOf(SaltpanException.class)
        .hasMessageContaining("closed");
    assertThat(newThreads()).isEmpty();
  }
}
