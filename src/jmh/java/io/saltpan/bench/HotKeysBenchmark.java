package io.saltpan.bench;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.load.HotKeyCounter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** What tracking the hottest keys adds to a write: for one hot key, and where none repeats. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
public class HotKeysBenchmark {
  @Param({"1", "65536"})
  public int keys;

  private final HotKeyCounter tracker = new HotKeyCounter(System::nanoTime);
  private List<Key> written;
  private int next;

  @Setup
  public void makeKeys() {
    // Equal keys are different objects, as they are from one put to the next.
    written =
        IntStream.range(0, 65_536)
            .mapToObj(i -> new Key(List.of(StandardCharsets.UTF_8.encode("category-" + i % keys))))
            .toList();
  }

  @Benchmark
  public void track() {
    if (tracker.wantsSample()) {
      tracker.count(written.get(next++ & 0xFFFF), next);
    }
  }
}
