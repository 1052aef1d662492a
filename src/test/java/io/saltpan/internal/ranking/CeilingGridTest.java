package io.saltpan.internal.ranking;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.detach.AttachmentPoint;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.codec.registry.CodecRegistry;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.ValueOrder;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.testing.Seeds;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What readers rely on, for every type and direction, without a server. */
class CeilingGridTest {
  private static final List<DataType> TYPES =
      List.of(
          DataTypes.TINYINT,
          DataTypes.SMALLINT,
          DataTypes.INT,
          DataTypes.BIGINT,
          DataTypes.VARINT,
          DataTypes.FLOAT,
          DataTypes.DOUBLE,
          DataTypes.DECIMAL);

  private static CeilingGrid scale(DataType type, boolean lowestFirst) {
    Codecs codecs = new Codecs(new TableName("ks", "t"), AttachmentPoint.NONE);
    return new CeilingGrid(
        new Column("score", type, type.asCql(false, true), false), codecs, lowestFirst);
  }

  /** The value of a type that is nearest to a number. */
  private static ByteBuffer encode(DataType type, BigDecimal number) {
    Object value;
    if (type.equals(DataTypes.FLOAT)) {
      value = number.floatValue();
    } else if (type.equals(DataTypes.DOUBLE)) {
      value = number.doubleValue();
    } else if (type.equals(DataTypes.DECIMAL)) {
      value = number;
    } else if (type.equals(DataTypes.VARINT)) {
      value = number.toBigInteger();
    } else {
      BigDecimal max = BigDecimal.valueOf(IntegerValues.max(type));
      return IntegerValues.encode(
          type, number.min(max).max(max.negate().subtract(BigDecimal.ONE)).longValue());
    }
    return CodecRegistry.DEFAULT.codecFor(type).encode(value, ProtocolVersion.DEFAULT);
  }

  /** Numbers around a point of the coarsest grid, at distances that rounding can lose. */
  private static List<ByteBuffer> neighbours(DataType type, Random random) {
    int exponent =
        Seeds.pick(random, List.of(-1078, -150, -130, -3, 0, 3, 11, 27, 50, 59, 124, 1020, 1030));
    BigDecimal unit = BigDecimal.valueOf(2).pow(exponent, new MathContext(900));
    BigDecimal point = unit.multiply(BigDecimal.valueOf(random.nextInt(-17, 18)));
    List<ByteBuffer> values = new ArrayList<>(List.of(encode(type, point)));
    for (int i = 0; i < 6; i++) {
      BigDecimal distance =
          random.nextInt(4) == 0 ? BigDecimal.ONE : unit.movePointLeft(random.nextInt(20));
      values.add(
          encode(type, random.nextBoolean() ? point.add(distance) : point.subtract(distance)));
    }
    return values;
  }

  @Test
  void aCeilingIsNeverBelowItsScoreAndEveryCursorBetweenThemFindsIt() {
    AtomicInteger spanned = new AtomicInteger();
    for (int trial = 0; trial < 800; trial++) {
      Seeds.run(
          trial,
          random -> {
            DataType type = Seeds.pick(random, TYPES);
            boolean lowestFirst = random.nextBoolean();
            CeilingGrid scale = scale(type, lowestFirst);
            Comparator<ByteBuffer> better =
                lowestFirst ? ValueOrder.of(type).reversed() : ValueOrder.of(type);
            List<ByteBuffer> values = neighbours(type, random);
            Map<ByteBuffer, List<ByteBuffer>> spanning = new HashMap<>();
            for (ByteBuffer score : values) {
              Ceiling ceiling =
                  scale.ceiling(score, random.nextBoolean() ? 49 : random.nextInt(50));
              assertThat(Integer.signum(better.compare(ceiling.value(), score)))
                  .isEqualTo(ceiling.loose() ? 1 : 0);
              for (ByteBuffer cursor : values) {
                if (better.compare(score, cursor) <= 0
                    && better.compare(cursor, ceiling.value()) < 0) {
                  assertThat(spanning.computeIfAbsent(cursor, scale::spanning))
                      .contains(ceiling.value());
                  spanned.incrementAndGet();
                }
              }
            }
          });
    }
    assertThat(spanned).hasValueGreaterThan(2000);
  }

  /** The vectors of docs/formats.md. */
  @ParameterizedTest
  @CsvSource({
    "1008, 44, false, 1010",
    "1000, 49, false, 1024",
    "1024, 49, false, 1152",
    "-1024, 49, false, -960",
    "1024, 49, true, 960",
    "2147483646, 49, false, 2147483647"
  })
  void looseCeilingsLieOnTheStoredGrids(int score, int level, boolean lowestFirst, int ceiling) {
    assertThat(
            scale(DataTypes.INT, lowestFirst)
                .ceiling(IntegerValues.encode(DataTypes.INT, score), level))
        .isEqualTo(new Ceiling(IntegerValues.encode(DataTypes.INT, ceiling), true));
  }

  @ParameterizedTest
  @CsvSource({
    "int, 0, 1",
    "int, 200000, -1",
    "int, 2147483647, -1",
    "int, -2147483648, 1",
    "bigint, 1900000000000000000, 1000",
    "double, 1, 0.001",
    "decimal, -5000, -0.01"
  })
  void aScoreThatCreepsMovesSeldomAndKeepsItsCeilingNear(
      String name, BigDecimal start, BigDecimal step) {
    DataType type =
        TYPES.stream().filter(t -> t.asCql(false, true).equals(name)).findAny().orElseThrow();
    for (boolean lowestFirst : List.of(false, true)) {
      CeilingGrid scale = scale(type, lowestFirst);
      MemberState state = MemberState.first(encode(type, start));
      Set<Ceiling> ceilings = new HashSet<>();
      for (int i = 1; i <= 20_000; i++) {
        state =
            MemberState.next(
                state, encode(type, start.add(step.multiply(BigDecimal.valueOf(i)))), scale);
        ceilings.add(state.ceiling(scale));
      }

      double height = scale.height(state.score());
      assertThat(ceilings).hasSizeLessThan(150);
      assertThat(scale.height(state.ceiling(scale).value()) - height)
          .isLessThanOrEqualTo(Math.abs(height) / 8);
      assertThat(MemberState.next(state, encode(type, BigDecimal.ONE), scale).level())
          .as("after a jump")
          .isEqualTo(CeilingGrid.EXACT);
    }
  }
}
