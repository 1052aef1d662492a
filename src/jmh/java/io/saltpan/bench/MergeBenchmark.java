package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.Row;
import com.google.common.collect.Iterators;
import io.saltpan.internal.merge.Merge;
import io.saltpan.internal.merge.RowOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/**
 * {@link Merge} against three usual ways to merge buckets, in nanoseconds per row. Each starts from
 * the driver's rows, prepares its keys and drains every row inside the timing.
 *
 * <p>Invocations take turns over many reads: too many for the branch predictor to learn, and too
 * large for a core's own cache, like rows that an I/O thread has just decoded.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(MergeBenchmark.ROWS)
@Warmup(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
    value = 1,
    jvmArgs = {"-Xms512m", "-Xmx512m"})
public class MergeBenchmark {
  /** About what a page of 1,000 fetches from 64 buckets. */
  static final int ROWS = 2_048;

  private static final int READS = 16;

  @Param public KeyKind key;

  @Param({"16", "64"})
  public int buckets;

  private RowOrder order;
  private List<List<List<Row>>> reads;
  private int turn;

  @Setup
  public void createReads() {
    Random random = new Random(1);
    order = key.order();
    reads = Stream.generate(() -> Reads.create(key, buckets, ROWS, random)).limit(READS).toList();
    // A full collection keeps objects in the order of allocation; a young one would shuffle them.
    System.gc();

    List<Row> merged = collect(this::merge);
    if (merged.size() != ROWS
        || !merged.equals(collect(this::mergeSorted))
        || !merged.equals(collect(this::queue))
        || !merged.equals(collect(this::concatenateAndSort))) {
      throw new IllegalStateException("the merges disagree on " + key + " keys");
    }
  }

  @Benchmark
  public void saltpan(Blackhole out) {
    merge(nextRead(), out::consume);
  }

  @Benchmark
  public void guava(Blackhole out) {
    mergeSorted(nextRead(), out::consume);
  }

  @Benchmark
  public void priorityQueue(Blackhole out) {
    queue(nextRead(), out::consume);
  }

  @Benchmark
  public void sort(Blackhole out) {
    concatenateAndSort(nextRead(), out::consume);
  }

  private void merge(List<List<Row>> read, Consumer<Row> out) {
    Merge merge = feed(read);
    for (Row row = merge.poll(); row != null; row = merge.poll()) {
      out.accept(row);
    }
  }

  private void mergeSorted(List<List<Row>> read, Consumer<Row> out) {
    List<Iterator<DecodedRow>> iterators = new ArrayList<>(read.size());
    for (List<Row> bucket : read) {
      DecodedRow[] rows = new DecodedRow[bucket.size()];
      decode(bucket, rows, 0);
      iterators.add(Iterators.forArray(rows));
    }
    Iterator<DecodedRow> merged = Iterators.mergeSorted(iterators, Comparator.naturalOrder());
    while (merged.hasNext()) {
      out.accept(merged.next().row);
    }
  }

  private void queue(List<List<Row>> read, Consumer<Row> out) {
    PriorityQueue<DecodedRow> heads = new PriorityQueue<>(read.size());
    for (List<Row> bucket : read) {
      if (!bucket.isEmpty()) {
        heads.add(decodeAndLink(bucket));
      }
    }
    for (DecodedRow head = heads.poll(); head != null; head = heads.poll()) {
      out.accept(head.row);
      if (head.next != null) {
        heads.add(head.next);
      }
    }
  }

  /** TimSort finds the buckets as runs, so this too is a merge. */
  private void concatenateAndSort(List<List<Row>> read, Consumer<Row> out) {
    DecodedRow[] rows = new DecodedRow[ROWS];
    int size = 0;
    for (List<Row> bucket : read) {
      decode(bucket, rows, size);
      size += bucket.size();
    }
    Arrays.sort(rows);
    for (DecodedRow row : rows) {
      out.accept(row.row);
    }
  }

  // Rows arrive in one callback and are drained in another. Compiled as one method, the two halves
  // would exhaust the JIT's inlining budget, so every contender's first half is kept apart.

  @CompilerControl(CompilerControl.Mode.DONT_INLINE)
  private Merge feed(List<List<Row>> read) {
    Merge merge = new Merge(order, read.size());
    for (int lane = 0; lane < read.size(); lane++) {
      merge.feed(lane, read.get(lane), true);
    }
    return merge;
  }

  @CompilerControl(CompilerControl.Mode.DONT_INLINE)
  private void decode(List<Row> bucket, DecodedRow[] into, int offset) {
    for (int i = 0; i < bucket.size(); i++) {
      into[offset + i] = key.decoder.apply(bucket.get(i));
    }
  }

  @CompilerControl(CompilerControl.Mode.DONT_INLINE)
  private DecodedRow decodeAndLink(List<Row> bucket) {
    DecodedRow first = key.decoder.apply(bucket.get(0));
    DecodedRow last = first;
    for (int i = 1; i < bucket.size(); i++) {
      last.next = key.decoder.apply(bucket.get(i));
      last = last.next;
    }
    return first;
  }

  private List<List<Row>> nextRead() {
    turn = (turn + 1) % READS;
    return reads.get(turn);
  }

  private List<Row> collect(BiConsumer<List<List<Row>>, Consumer<Row>> method) {
    List<Row> rows = new ArrayList<>();
    method.accept(reads.get(0), rows::add);
    return rows;
  }
}
