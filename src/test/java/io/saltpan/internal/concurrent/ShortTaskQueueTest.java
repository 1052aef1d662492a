package io.saltpan.internal.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool and the timer are queues here, so that each test chooses what runs when. */
class ShortTaskQueueTest {
  private final Queue<Runnable> pool = new ArrayDeque<>();
  private final Queue<Runnable> checks = new ArrayDeque<>();
  private final ShortTaskQueue queue = new ShortTaskQueue(pool::add, checks::add);
  private final List<Integer> ran = new ArrayList<>();

  private void add(int... tasks) {
    IntStream.of(tasks).forEach(task -> queue.execute(() -> ran.add(task)));
  }

  @Test
  void tasksShareOneThreadAndSurviveAFailureAmongThem() {
    add(1);
    queue.execute(
        () -> {
          throw new IllegalStateException("expected by this test");
        });
    add(2, 3);

    pool.remove().run();

    assertThat(ran).containsExactly(1, 2, 3);
    assertThat(pool).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void tasksBehindASlowOneGetThreadsOfTheirOwn(boolean closing) {
    Runnable rescue = closing ? queue::close : () -> checks.remove().run();
    queue.execute(
        () -> {
          rescue.run();
          add(3);
        });
    add(1, 2);

    pool.remove().run();

    assertThat(ran).isEmpty();
    assertThat(pool).hasSize(3);
    pool.forEach(Runnable::run);
    assertThat(ran).containsExactly(1, 2, 3);
  }
}
