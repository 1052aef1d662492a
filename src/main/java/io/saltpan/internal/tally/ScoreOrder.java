package io.saltpan.internal.tally;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.cql.SortPrefix;
import io.saltpan.internal.cql.ValueOrder;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Orders the raw scores of one column, best first, and turns them into numbers that sort the same
 * way without loss: a {@code long} where one can hold the score, and else a {@link BigDecimal}.
 */
public final class ScoreOrder {
  /** Any number of this many digits fits a long. */
  private static final int LONG_DIGITS = 18;

  /** A decimal is packed as a count of millionths. */
  private static final int DECIMAL_PLACES = 6;

  private final DataType type;
  private final SortPrefix prefix;
  private final boolean lowestFirst;
  private final Comparator<ByteBuffer> bestFirst;
  private final int places;

  public ScoreOrder(DataType type, boolean lowestFirst) {
    this.type = type;
    this.prefix = SortPrefix.forType(type);
    this.lowestFirst = lowestFirst;
    this.bestFirst = lowestFirst ? ValueOrder.of(type) : ValueOrder.of(type).reversed();
    this.places = type.equals(DataTypes.DECIMAL) ? DECIMAL_PLACES : 0;
  }

  /** False for what has no rank: null, empty and NaN. */
  public boolean isScore(@Nullable ByteBuffer value) {
    return value != null
        && value.hasRemaining()
        && !(prefix == SortPrefix.FLOAT && Float.isNaN(value.getFloat(value.position())))
        && !(prefix == SortPrefix.DOUBLE && Double.isNaN(value.getDouble(value.position())));
  }

  public boolean isBetter(ByteBuffer score, ByteBuffer other) {
    return bestFirst.compare(score, other) < 0;
  }

  /** Whether every score of the type has a long: all but varints and decimals do. */
  boolean hasFixedWidth() {
    return prefix != SortPrefix.NONE;
  }

  /** A score of fixed width, as a long that is less the better the score is. */
  long pack(ByteBuffer score) {
    return lowestFirst ? prefix.of(score) : ~prefix.of(score);
  }

  /** A varint or a decimal, as a number that is less the better the score is. */
  BigDecimal number(ByteBuffer score) {
    BigDecimal value =
        type.equals(DataTypes.DECIMAL)
            ? ValueOrder.decimal(score)
            : new BigDecimal(new BigInteger(RawBytes.toArray(score)));
    return lowestFirst ? value : value.negate();
  }

  boolean canPack(BigDecimal number) {
    return number.scale() <= places
        && (long) number.precision() - number.scale() <= LONG_DIGITS - places;
  }

  long pack(BigDecimal number) {
    return number.movePointRight(places).longValueExact();
  }

  BigDecimal unpack(long packed) {
    return BigDecimal.valueOf(packed, places);
  }
}
