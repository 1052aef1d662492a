package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.ValueOrder;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.tally.ScoreOrder;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the {@link Ceiling}s that the scores of one column can have. "Above" means better
 * throughout, so with the lowest score first, a ceiling is numerically lower than its score.
 *
 * <p>Loose ceilings lie on fixed grids. The grid of level {@code n} has the doubles whose last
 * {@code n} bits are zero, and a score's ceiling is the next such point above it. So only a few
 * dozen ceilings can lie above a score and belong to members below it, which lets a page start at
 * any score. The grids are a stored format: see docs/formats.md.
 */
final class CeilingGrid {
  /** The level of a ceiling that equals its score. */
  static final int EXACT = 0;

  /** Keeps three bits of a double's 52, so that headroom is at most an eighth of the score. */
  private static final int WIDEST = 49;

  private static final Set<DataType> FRACTIONS =
      Set.of(DataTypes.FLOAT, DataTypes.DOUBLE, DataTypes.DECIMAL);

  final ScoreOrder order;

  private final Column column;
  private final Codecs codecs;
  private final TypeCodec<Object> codec;
  private final Comparator<ByteBuffer> ascending;
  private final int sign;

  CeilingGrid(Column column, Codecs codecs, boolean lowestFirst) {
    this.order = new ScoreOrder(column.type(), lowestFirst);
    this.column = column;
    this.codecs = codecs;
    this.codec = codecs.codec(column);
    this.ascending = ValueOrder.of(column.type());
    this.sign = lowestFirst ? -1 : 1;
  }

  static boolean isNumeric(DataType type) {
    return IntegerValues.isInteger(type) || FRACTIONS.contains(type);
  }

  /** False for what has no rank: null, unset, empty and NaN. */
  boolean isScore(@Nullable ByteBuffer value) {
    return order.isScore(value);
  }

  /** A score as the nearest double, and the greater the better. */
  double height(ByteBuffer score) {
    return sign * ((Number) requireNonNull(codecs.decode(codec, score))).doubleValue();
  }

  /** The level whose points near a height are at most {@code headroom} apart. */
  static int level(double height, double headroom) {
    int bits = Math.getExponent(headroom) - Math.getExponent(Math.ulp(height));
    return Math.max(EXACT, Math.min(WIDEST, bits));
  }

  /** A score's ceiling at a level. It is exact if the type has no value above the score. */
  Ceiling ceiling(ByteBuffer score, int level) {
    double height = height(score);
    // Nearer to zero, a ceiling could round to -0.0 or to 0.0, which rank apart.
    boolean hasGrid = Double.isFinite(height) && Math.abs(height) >= Float.MIN_NORMAL;
    ByteBuffer above = level != EXACT && hasGrid ? above(score, point(height, level)) : null;
    return above == null ? new Ceiling(score, false) : new Ceiling(above, true);
  }

  /** Every loose ceiling that lies above a score and may belong to a member at or below it. */
  List<ByteBuffer> spanning(ByteBuffer score) {
    double height = height(score);
    // The nearest double may be a point that the score itself is just below.
    return DoubleStream.of(Math.nextDown(height), height)
        .flatMap(near -> IntStream.rangeClosed(1, WIDEST).mapToDouble(level -> point(near, level)))
        .distinct()
        .mapToObj(point -> above(score, point))
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  private static double point(double height, int level) {
    long bits = Double.doubleToLongBits(height);
    long cell = height < 0 ? (bits - 1) >> level : (bits >> level) + 1;
    return Double.longBitsToDouble(cell << level);
  }

  /** A point as a value of the column, if that ranks above the score. */
  private @Nullable ByteBuffer above(ByteBuffer score, double point) {
    ByteBuffer value = Double.isFinite(point) ? encode(point) : null;
    return value != null && sign * ascending.compare(value, score) > 0 ? value : null;
  }

  /** A whole number as a value of the column, which must be able to hold it. */
  ByteBuffer whole(int number) {
    return encode(sign * (double) number);
  }

  int wholeNumberIn(ByteBuffer value) {
    return (int) (sign * height(value));
  }

  /** The first value of the column at or above a height, or else the best that it can hold. */
  private ByteBuffer encode(double height) {
    DataType type = column.type();
    double whole = sign * Math.ceil(height);
    Object value;
    if (type.equals(DataTypes.DOUBLE)) {
      value = sign * height;
    } else if (type.equals(DataTypes.FLOAT)) {
      float nearest = (float) height;
      value = sign * (nearest < height ? Math.nextUp(nearest) : nearest);
    } else if (type.equals(DataTypes.DECIMAL)) {
      value = new BigDecimal(sign * height);
    } else if (type.equals(DataTypes.VARINT)) {
      value = new BigDecimal(whole).toBigInteger();
    } else {
      long max = IntegerValues.max(type);
      return IntegerValues.encode(type, Math.max(-max - 1, Math.min(max, (long) whole)));
    }
    return requireNonNull(codecs.encode(column, codec, value));
  }
}
