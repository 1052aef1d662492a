package io.saltpan.internal.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.ValueOrder;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MergeTest {
  private static final RowOrder BY_BIGINT = new RowOrder(List.of(DataTypes.BIGINT), List.of(false));

  private record Entry(Row row, int lane) {}

  @Test
  void agreesWithAPlainSort() {
    for (int seed = 0; seed < 2_000; seed++) {
      Random random = new Random(seed);
      List<RandomColumn> columns =
          Stream.generate(() -> new RandomColumn(random)).limit(random.nextInt(5)).toList();
      check(seed, random, columns, 1 + random.nextInt(1 << random.nextInt(8)), random.nextInt(400));
    }
  }

  @Test
  void agreesOnATimestampAndAUuid() {
    for (int seed = 0; seed < 500; seed++) {
      Random random = new Random(seed);
      List<RandomColumn> columns =
          List.of(
              new RandomColumn(random, DataTypes.TIMESTAMP),
              new RandomColumn(random, DataTypes.UUID),
              new RandomColumn(random));
      check(seed, random, columns, 1 + random.nextInt(20), 300);
    }
  }

  @Test
  void mergesTheMostLanes() {
    Random random = new Random(1);
    check(1, random, List.of(new RandomColumn(random, DataTypes.BIGINT)), 16_384, 40_000);
  }

  @Test
  void holdsRowsBackWhileALaneIsStarved() {
    Merge merge = new Merge(BY_BIGINT, 2);
    List<Row> left = rows(1, 4);
    List<Row> right = rows(2);

    merge.feed(1, right, false);
    merge.feed(0, List.of(), false);
    assertThat(merge.starved()).isZero();
    assertThat(merge.poll()).isNull();
    assertThat(merge.peek(0)).isNull();

    merge.feed(0, left, true);
    assertThat(merge.starved()).isEqualTo(-1);
    assertThat(merge.poll()).isSameAs(left.get(0));
    assertThat(merge.poll()).isSameAs(right.get(0));
    assertThat(merge.poll()).isNull();
    assertThat(merge.input()).isOne();
    assertThat(merge.starved()).isOne();
    assertThat(merge.waiting(0)).isOne();
    assertThat(merge.peek(0)).isSameAs(left.get(1));

    merge.feed(1, List.of(), true);
    assertThat(merge.poll()).isSameAs(left.get(1));
    assertThat(merge.poll()).isNull();
    assertThat(merge.starved()).isEqualTo(-1);
  }

  @Test
  void letsTheCallerReuseItsList() {
    Merge merge = new Merge(BY_BIGINT, 1);
    List<Row> rows = new ArrayList<>(rows(1));
    merge.feed(0, rows, true);
    Row only = rows.remove(0);

    assertThat(merge.poll()).isSameAs(only);
  }

  @Test
  void letsGoOfAUsedUpBatch() {
    Merge merge = new Merge(BY_BIGINT, 2);
    merge.feed(0, rows(1, 2), true);
    merge.feed(1, rows(3, 4), false);
    List<WeakReference<Row>> polled =
        Stream.generate(() -> new WeakReference<>(merge.poll())).limit(4).toList();
    merge.feed(1, rows(5), true);

    System.gc();

    assertThat(polled).allMatch(row -> row.refersTo(null));
    assertThat(merge.poll()).isNotNull();
  }

  @Test
  void refusesToFeedALaneThatIsNotStarved() {
    Merge merge = new Merge(BY_BIGINT, 2);
    merge.feed(0, rows(1), false);
    merge.feed(1, List.of(), true);

    assertThatIllegalStateException().isThrownBy(() -> merge.feed(0, rows(2), false));
    assertThatIllegalStateException().isThrownBy(() -> merge.feed(1, rows(2), false));
  }

  @Test
  void refusesTooFewOrTooManyLanes() {
    assertThatIllegalArgumentException().isThrownBy(() -> new Merge(BY_BIGINT, 0));
    assertThatIllegalArgumentException().isThrownBy(() -> new Merge(BY_BIGINT, 16_385));
  }

  private static List<Row> rows(long... keys) {
    return Arrays.stream(keys)
        .mapToObj(key -> Values.row(Values.encode(DataTypes.BIGINT, key)))
        .toList();
  }

  /** Merges random rows, fed in random batches, and checks every step against a sorted list. */
  private static void check(
      int seed, Random random, List<RandomColumn> columns, int lanes, int size) {
    List<Entry> expected = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      Row row = Values.row(columns.stream().map(RandomColumn::next).toArray(ByteBuffer[]::new));
      expected.add(new Entry(row, random.nextInt(1 + random.nextInt(lanes))));
    }
    expected.sort(Comparator.comparing(Entry::row, plainOrder(columns)).thenComparing(Entry::lane));
    List<List<Row>> sources = Stream.<List<Row>>generate(ArrayList::new).limit(lanes).toList();
    expected.forEach(entry -> sources.get(entry.lane()).add(entry.row()));

    RowOrder order =
        new RowOrder(
            columns.stream().map(column -> column.type).toList(),
            columns.stream().map(column -> column.descending).toList());
    Merge merge = new Merge(order, lanes);
    int largestBatch = 1 << random.nextInt(8);
    int[] fed = new int[lanes];
    int[] polled = new int[lanes];
    List<Entry> actual = new ArrayList<>();
    while (merge.starved() >= 0) {
      int lane = merge.starved();
      List<Row> source = sources.get(lane);
      int from = fed[lane];
      fed[lane] = Math.min(source.size(), from + random.nextInt(largestBatch + 1));
      // As with the driver's pages, the end may come as an empty batch of its own.
      boolean last = fed[lane] == source.size() && random.nextBoolean();
      merge.feed(lane, source.subList(from, fed[lane]), last);
      for (Row row = merge.poll(); row != null; row = merge.poll()) {
        int at = merge.input();
        actual.add(new Entry(row, at));
        int waiting = fed[at] - ++polled[at];
        assertThat(merge.waiting(at)).isEqualTo(waiting);
        assertThat(merge.peek(at)).isSameAs(waiting == 0 ? null : sources.get(at).get(polled[at]));
      }
    }
    assertThat(actual).as("seed %d", seed).isEqualTo(expected);
  }

  private static Comparator<Row> plainOrder(List<RandomColumn> columns) {
    Comparator<Row> order = Comparator.comparingInt(unused -> 0);
    for (int i = 0; i < columns.size(); i++) {
      int index = i;
      Comparator<ByteBuffer> values = ValueOrder.of(columns.get(i).type);
      order =
          order.thenComparing(
              row -> row.getBytesUnsafe(index),
              columns.get(i).descending ? values.reversed() : values);
    }
    return order;
  }
}
