package io.saltpan.internal.request;

import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RequestLimiterTest {
  private static final int MAX_IN_FLIGHT = 2;
  private static final int MAX_QUEUED = 40;

  private final RequestLimiter limiter = new RequestLimiter(MAX_IN_FLIGHT, MAX_QUEUED);

  /** A letter for each request that has been sent, which names its call. */
  private final List<String> sent = new ArrayList<>();

  private final TestCall a = new TestCall("a", Duration.ofDays(1));
  private final TestCall b = new TestCall("b", Duration.ofDays(1));

  private final class TestCall {
    private final RequestLimiter.CallQueue queue;
    private final Runnable request;

    TestCall(String letter, Duration timeout) {
      queue = new RequestLimiter.CallQueue(timeout);
      request = () -> sent.add(letter);
    }

    boolean offer(int requests) {
      return offer(nCopies(requests, request));
    }

    boolean offer(List<Runnable> requests) {
      return limiter.offer(queue, requests);
    }

    void retry() {
      limiter.requeue(queue, request);
    }

    void abandon() {
      limiter.drop(queue);
    }
  }

  private void answer() {
    limiter.release();
  }

  /** Answers requests until none is left, and returns the order that they were sent in. */
  private String answerAll() {
    while (limiter.inFlight() > 0) {
      assertThat(limiter.inFlight()).isLessThanOrEqualTo(MAX_IN_FLIGHT);
      answer();
    }
    assertThat(limiter.queued()).isZero();
    return String.join("", sent);
  }

  @Test
  void eachAnswerLetsOneWaitingRequestGo() {
    a.offer(5);
    assertThat(sent).hasSize(MAX_IN_FLIGHT);

    answer();

    assertThat(sent).hasSize(MAX_IN_FLIGHT + 1);
    assertThat(answerAll()).isEqualTo("aaaaa");
  }

  @Test
  void callsTakeTurnsOfSixteenRequests() {
    a.offer(20);
    b.offer(20);

    assertThat(answerAll()).isEqualTo("a".repeat(16) + "b".repeat(16) + "aaaabbbb");
  }

  @Test
  void anEmptyQueueTakesACallOfAnySize() {
    assertThat(a.offer(10 * MAX_QUEUED)).isTrue();
    assertThat(answerAll()).hasSize(10 * MAX_QUEUED);
  }

  @Test
  void aFullQueueRefusesAllOfALargeCallButTakesASmallOne() {
    a.offer(MAX_IN_FLIGHT + MAX_QUEUED);

    assertThat(b.offer(11)).isFalse();
    assertThat(b.offer(10)).isTrue();
    assertThat(answerAll().replace("a", "")).hasSize(10);
  }

  @Test
  void aCallUnderWayMayFillTheQueueTwiceAndARetryIsNeverRefused() {
    a.offer(MAX_IN_FLIGHT + MAX_QUEUED);

    assertThat(a.offer(MAX_QUEUED + 1)).isFalse();
    assertThat(a.offer(MAX_QUEUED)).isTrue();
    a.retry();
    assertThat(answerAll()).hasSize(MAX_IN_FLIGHT + 2 * MAX_QUEUED + 1);
  }

  @Test
  void anAbandonedCallSendsNoMoreAndFreesItsPartOfTheQueue() {
    a.offer(1000);

    a.abandon();

    assertThat(b.offer(1)).isTrue();
    assertThat(new TestCall("c", Duration.ofDays(1)).offer(MAX_QUEUED - 1)).isTrue();
    assertThat(answerAll()).isEqualTo("aab" + "c".repeat(MAX_QUEUED - 1));
  }

  @Test
  void aCallWithNoTimeToQueueIsRefusedOnceThePaceIsKnown() {
    a.offer(20);
    long start = System.nanoTime();
    while (System.nanoTime() == start) {
      Thread.onSpinWait(); // The pace is zero until the clock has ticked.
    }
    answer();

    assertThat(new TestCall("c", Duration.ZERO).offer(1)).isFalse();
    assertThat(b.offer(1)).isTrue();
  }

  @Test
  void requestsThatEndAtOnceDoNotOverflowTheStack() {
    Runnable endsAtOnce =
        () -> {
          sent.add("a");
          answer();
        };

    a.offer(nCopies(100_000, endsAtOnce));

    assertThat(sent.size()).isEqualTo(100_000);
    assertThat(limiter.inFlight()).isZero();
  }
}
