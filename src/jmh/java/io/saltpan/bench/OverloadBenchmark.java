package io.saltpan.bench;

import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.OverloadException;
import io.saltpan.Page;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Offers distinct pages of 100 rows at ten times the peak rate, without waiting for the answers.
 * The score is the rate offered, and {@link Outcome} says what became of it.
 *
 * <p>There is one long iteration, because JMH would add up the outcomes of several.
 */
@State(Scope.Benchmark)
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms512m", "-Xmx512m", "-XX:+UseG1GC"})
@Warmup(iterations = 1, time = 10)
@Measurement(iterations = 1, time = 20)
public class OverloadBenchmark {
  private static final int OVERLOAD = 10;
  private static final Duration WARM_UP = Duration.ofSeconds(20);
  private static final Duration PROBE = Duration.ofSeconds(4);
  private static final Duration BURST = Duration.ofMillis(2);

  /** The default, and one that is shorter than a full queue takes. */
  @Param({"10000", "500"})
  public int deadlineMillis;

  private final LongAdder served = new LongAdder();
  private final LongAdder failed = new LongAdder();
  private final Histogram refusalNanos = new ConcurrentHistogram(2);
  private HotBoard board;
  private BucketedTable<HotBoard.Score> scores;
  private double peakPerSecond;
  private long due;

  @Setup
  public void findPeak() throws InterruptedException {
    board = new HotBoard();
    scores = board.describe().open();
    closedLoop(32, WARM_UP);
    for (int callers : List.of(8, 32, 128)) {
      peakPerSecond = Math.max(peakPerSecond, closedLoop(callers, PROBE));
    }
    scores = scores.with(CallOptions.none().withDeadline(Duration.ofMillis(deadlineMillis)));
  }

  /** The pages per second that callers get when each waits for its answer. */
  private double closedLoop(int callers, Duration duration) throws InterruptedException {
    Semaphore idle = new Semaphore(callers);
    LongAdder pages = new LongAdder();
    long start = System.nanoTime();
    while (System.nanoTime() - start < duration.toNanos()) {
      idle.acquire();
      var unused = read().thenRun(pages::increment).whenComplete((none, error) -> idle.release());
    }
    idle.acquire(callers);
    return perSecond(pages.sum(), start);
  }

  @TearDown
  public void close() {
    board.close();
  }

  @Benchmark
  public Object offer(Outcome outcome) {
    due += (long) (1e9 / (OVERLOAD * peakPerSecond));
    // Waking for every call would take CPU from a server on the same machine.
    if (due - System.nanoTime() > BURST.toNanos()) {
      LockSupport.parkNanos(BURST.toNanos());
    }
    long start = System.nanoTime();
    return read()
        .handle(
            (page, error) -> {
              if (error instanceof OverloadException) {
                refusalNanos.recordValue(System.nanoTime() - start);
              } else {
                (error == null ? served : failed).increment();
              }
              return page;
            });
  }

  private CompletionStage<Page<HotBoard.Score>> read() {
    return HotBoard.somewhere(scores).firstAsync(100);
  }

  private static double perSecond(long count, long since) {
    return count * 1e9 / (System.nanoTime() - since);
  }

  /** The figures of one iteration. Calls are still queued when the heap is measured. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class Outcome {
    public double peakPerSecond;
    public double servedPerSecond;
    public double servedPercentOfPeak;
    public double refusedPerSecond;

    /** Calls that were admitted and then failed, as at their deadline. */
    public double failedPerSecond;

    public double refusalMillisP99;
    public double refusalMillisP999;
    public double refusalMillisMax;
    public double heapMegabytesBefore;
    public double heapMegabytesAfter;

    private double heapAtStart;
    private long start;

    @Setup(Level.Iteration)
    public void begin(OverloadBenchmark load) {
      heapAtStart = liveMegabytes();
      load.served.reset();
      load.failed.reset();
      load.refusalNanos.reset();
      start = System.nanoTime();
      load.due = start;
    }

    @TearDown(Level.Iteration)
    public void end(OverloadBenchmark load) {
      peakPerSecond = load.peakPerSecond;
      servedPerSecond = perSecond(load.served.sum(), start);
      servedPercentOfPeak = 100 * servedPerSecond / peakPerSecond;
      refusedPerSecond = perSecond(load.refusalNanos.getTotalCount(), start);
      failedPerSecond = perSecond(load.failed.sum(), start);
      refusalMillisP99 = load.refusalNanos.getValueAtPercentile(99) / 1e6;
      refusalMillisP999 = load.refusalNanos.getValueAtPercentile(99.9) / 1e6;
      refusalMillisMax = load.refusalNanos.getMaxValue() / 1e6;
      heapMegabytesBefore = heapAtStart;
      heapMegabytesAfter = liveMegabytes();
    }

    private static double liveMegabytes() {
      ManagementFactory.getMemoryMXBean().gc();
      return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
    }
  }
}
