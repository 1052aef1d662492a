package io.saltpan.internal.request;

import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static io.saltpan.faults.Rig.within;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.CallOptions;
import io.saltpan.DeadlineExceededException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.MicrometerMeters;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.testing.Db;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class RequestEngineTest {
  private final ResilienceRegistries policies = ResilienceRegistries.defaults();
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final RequestEngine engine = newDoor();

  @AfterEach
  void close() {
    engine.close();
  }

  private RequestEngine newDoor() {
    return new RequestEngine(Db.SESSION, policies, 8, 64, 8, MicrometerMeters.of(meters), null);
  }

  private <T> CompletableFuture<T> start(
      TablePolicies policies, CallOptions options, Function<Call, CompletableFuture<T>> work) {
    Call call = engine.begin(policies, Operation.PUT, options, engine.threads().callbacks());
    return engine.deliver(call, Futures.start(() -> work.apply(call)), Function.identity());
  }

  private void use(TablePolicies policies) {
    resultOf(start(policies, CallOptions.none(), call -> Futures.done()));
  }

  private List<String> meteredTables() {
    return meters.getMeters().stream()
        .map(meter -> meter.getId().getTag("table"))
        .filter(table -> table != null)
        .distinct()
        .toList();
  }

  @Test
  void aForgottenTableLeavesOnlyTheUsersOwnBreakerThoughItsRouteIsStillUsed() {
    policies.breakers().circuitBreaker("saltpan:ks.gone:read");
    TablePolicies gone = engine.policies("ks.gone");
    TablePolicies jobs = engine.jobPolicies("ks.gone");
    use(gone);
    use(engine.policies("ks.kept"));
    gone.limits().pageSize.refused(100);

    engine.forget("ks.gone");
    use(gone);
    use(jobs);

    assertThat(meteredTables()).containsExactly("ks.kept");
    assertThat(policies.breakers().getAllCircuitBreakers())
        .map(CircuitBreaker::getName)
        .containsOnly("saltpan:ks.gone:read", "saltpan:ks.kept:read", "saltpan:ks.kept:write");
    assertThat(engine.policies("ks.gone").limits().rowsPerPage()).isEqualTo(Integer.MAX_VALUE);
    assertThat(meteredTables()).contains("ks.gone");
  }

  @Test
  void anInstanceThatForgetsLateLeavesTheMetersOfANewTableWithThatName() throws Exception {
    RequestEngine late = newDoor();
    late.policies("ks.t");
    engine.policies("ks.t");
    engine.forget("ks.t");
    engine.policies("ks.t");

    late.forget("ks.t");
    late.close();

    assertThat(meteredTables()).containsExactly("ks.t");
  }

  @Test
  void aWaitWithoutDeadlineOutlastsItAndThenTheDeadlineStartsAnew() {
    TablePolicies policies = engine.policies("ks.t");
    CompletableFuture<String> slow = new CompletableFuture<>();
    CompletableFuture<String> next = new CompletableFuture<>();
    CompletableFuture<String> result =
        start(
            policies,
            within(500),
            call ->
                call.awaitWithoutDeadline(slow)
                    .thenCompose(
                        first -> {
                          // Under the old deadline, this wait would fail as it begins.
                          var waiting = call.await(next, () -> call.late("the next step"));
                          next.complete(first + " and next");
                          return waiting;
                        }));
    CompletableFuture<String> younger =
        start(
            policies,
            within(500),
            call -> call.await(new CompletableFuture<>(), () -> call.late("nothing")));

    assertThat(failureOf(younger)).isInstanceOf(DeadlineExceededException.class);
    slow.complete("slow");

    assertThat(resultOf(result)).isEqualTo("slow and next");
  }

  @Test
  void cancellingEndsAWaitWithoutDeadline() throws InterruptedException {
    TablePolicies policies = engine.policies("ks.t");
    CompletableFuture<String> source = new CompletableFuture<>();
    AtomicReference<CompletableFuture<String>> wait = new AtomicReference<>();
    start(
            policies,
            CallOptions.none(),
            call -> wait.updateAndGet(none -> call.awaitWithoutDeadline(source)))
        .cancel(false);
    assertThat(failureOf(wait.get())).isInstanceOf(CancellationException.class);
    assertThat(source).as("the work, which others share").isNotDone();
  }

  @Test
  @Tag("soak") // Closing first gives calls ten seconds to end.
  void closingEndsAWaitWithoutDeadline() throws InterruptedException {
    CompletableFuture<String> running =
        start(
            engine.policies("ks.t"),
            CallOptions.none(),
            call -> call.awaitWithoutDeadline(new CompletableFuture<>()));
    engine.close();
    assertThat(failureOf(running)).hasMessageContaining("closed");
  }

  @Test
  void blockingWorkHasBoundedThreadsAndClosingInterruptsAllOfIt() {
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    AtomicInteger interrupted = new AtomicInteger();
    Runnable blocked =
        () -> {
          threads.add(Thread.currentThread());
          try {
            new CountDownLatch(1).await();
          } catch (InterruptedException e) {
            interrupted.incrementAndGet();
          }
        };
    for (int i = 0; i < 300; i++) {
      engine.threads().blocking().execute(blocked);
    }
    eventually().until(() -> threads.size() == 256);

    engine.close();

    assertThat(interrupted).hasValue(300);
    assertThat(threads)
        .hasSize(256)
        .allMatch(thread -> thread.getName().startsWith("saltpan-catalog-") && !thread.isAlive());
    assertThatThrownBy(() -> engine.threads().blocking().execute(blocked))
        .isInstanceOf(RejectedExecutionException.class);
  }
}
