package io.saltpan.internal.scan;

import static io.saltpan.testing.Seeds.pick;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.ValueOrder;
import io.saltpan.internal.schema.Column;
import io.saltpan.testing.Seeds;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The arithmetic of narrower requests, without a server. */
class SplittingTest {
  private static final int TRIALS_PER_TYPE = 40;

  private interface Check {
    void run(DataType type, Random random);
  }

  private static void forEachType(Check check) {
    for (int trial = 0; trial < TRIALS_PER_TYPE * RandomKeys.TYPES.size(); trial++) {
      DataType type = RandomKeys.TYPES.get(trial % RandomKeys.TYPES.size());
      Seeds.run(trial, random -> check.run(type, random));
    }
  }

  @Test
  void cutsAreWellFormedAndLieInOrderBetweenTheEnds() {
    forEachType(
        (type, random) -> {
          Comparator<ByteBuffer> order = ValueOrder.of(type);
          List<ByteBuffer> ends = RandomKeys.values(type, 2, random);
          ends.sort(order);
          ByteBuffer low = random.nextInt(3) == 0 ? null : ends.get(0);
          ByteBuffer high = random.nextInt(3) == 0 ? null : ends.get(1);

          List<ByteBuffer> cuts = ValueSplitter.between(type, low, high);

          assertThat(cuts).hasSizeLessThan(128);
          ByteBuffer before = low;
          for (ByteBuffer cut : cuts) {
            assertThat(before == null || order.compare(before, cut) < 0).isTrue();
            assertThat(high == null || order.compare(cut, high) < 0).isTrue();
            assertWellFormed(type, cut);
            before = cut;
          }
        });
  }

  private static void assertWellFormed(DataType type, ByteBuffer value) {
    if (type.equals(DataTypes.TEXT) || type.equals(DataTypes.ASCII)) {
      var decoder = (type.equals(DataTypes.TEXT) ? UTF_8 : US_ASCII).newDecoder();
      assertThatCode(() -> decoder.decode(value.duplicate())).doesNotThrowAnyException();
    } else if (type.equals(DataTypes.TIMEUUID) && value.hasRemaining()) {
      assertThat(value.get(6) >> 4).as("the version").isEqualTo(1);
    }
  }

  @Test
  void repeatedSplitsSetAnyRowApartAndKeepEveryRowOnceInOrder() {
    forEachType(
        (type, random) -> {
          List<Column> columns = RandomKeys.columns(type, 3, random);
          List<List<ByteBuffer>> rows = RandomKeys.rows(columns, 20, random);
          List<ByteBuffer> wanted = pick(random, rows);
          ClusteringRange range = ClusteringRange.of(columns, List.of());
          for (int splits = 0; !range.isOneRow(); splits++) {
            assertThat(splits)
                .as("splits of %s", range.column().declared())
                .isLessThan(150 * columns.size());
            List<ClusteringRange> pieces = range.split();
            assertThat(rowsIn(pieces, rows))
                .as("%s", range)
                .isEqualTo(rowsIn(List.of(range), rows));
            range = pieces.stream().filter(piece -> holds(piece, wanted)).findAny().orElseThrow();
          }
          assertThat(range.split()).isEmpty();
        });
  }

  @Test
  void thePartsAfterARowHoldExactlyTheRowsThatFollowIt() {
    forEachType(
        (type, random) -> {
          List<Column> columns = RandomKeys.columns(type, 3, random);
          List<List<ByteBuffer>> all = RandomKeys.rows(columns, 30, random);
          List<ByteBuffer> row = pick(random, all);
          List<ClusteringRange> ranges = List.of(ClusteringRange.of(columns, List.of()));
          for (int depth = 0; depth < 8 && !ranges.isEmpty(); depth++) {
            ClusteringRange range =
                ranges.stream().filter(piece -> holds(piece, row)).findAny().orElseThrow();
            List<List<ByteBuffer>> rows = rowsIn(List.of(range), all);

            assertThat(rowsIn(range.after(row), all))
                .isEqualTo(rows.subList(rows.indexOf(row) + 1, rows.size()));
            ranges = range.split();
          }
        });
  }

  @Test
  void aTupleAndAHugeExponentAreNotSplit() {
    ByteBuffer huge = ByteBuffer.allocate(5).putInt(0, -2_000_000_000).put(4, (byte) 1);

    assertThat(ValueSplitter.between(DataTypes.tupleOf(DataTypes.INT), null, null)).isEmpty();
    assertThat(ValueSplitter.between(DataTypes.DECIMAL, huge, null)).isEmpty();
  }

  @Test
  void tokenSpansSplitWithoutGapsDownToOneToken() {
    for (int trial = 0; trial < 100; trial++) {
      Seeds.run(
          trial,
          random -> {
            TokenSpan span = TokenSpan.RING;
            while (span.first() != span.last()) {
              List<TokenSpan> pieces = span.split();
              assertThat(pieces).hasSizeBetween(2, ValueSplitter.PIECES);
              long next = span.first();
              for (TokenSpan piece : pieces) {
                assertThat(piece.first()).isEqualTo(next).isLessThanOrEqualTo(piece.last());
                next = piece.last() + 1;
              }
              assertThat(next - 1).isEqualTo(span.last());
              span = pick(random, pieces);
            }
            assertThat(span.split()).isEmpty();
          });
    }
  }

  private static List<List<ByteBuffer>> rowsIn(
      List<ClusteringRange> ranges, List<List<ByteBuffer>> rows) {
    List<List<ByteBuffer>> found = new ArrayList<>();
    ranges.forEach(range -> rows.stream().filter(row -> holds(range, row)).forEach(found::add));
    return found;
  }

  private static boolean holds(ClusteringRange range, List<ByteBuffer> row) {
    int at = range.prefix().size();
    for (int i = 0; i < at; i++) {
      if (compare(range, i, row, range.prefix().get(i)) != 0) {
        return false;
      }
    }
    ClusteringRange.End low = range.low();
    ClusteringRange.End high = range.high();
    return (low == null || compare(range, at, row, low.value()) >= (low.inclusive() ? 0 : 1))
        && (high == null || compare(range, at, row, high.value()) < (high.inclusive() ? 1 : 0));
  }

  private static int compare(
      ClusteringRange range, int column, List<ByteBuffer> row, ByteBuffer value) {
    return ValueOrder.of(range.columns().get(column).type()).compare(row.get(column), value);
  }
}
