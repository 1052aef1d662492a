package io.saltpan.internal.scan;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.internal.cql.RawBytes;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the values of a fixed-size type in Cassandra's order, so that a range of them can be
 * split by arithmetic.
 *
 * @param likely where rows are expected if nothing is known: at the present time, or at zero
 */
record NumberedValues(
    BigInteger min,
    BigInteger max,
    BigInteger likely,
    Function<ByteBuffer, BigInteger> toNumber,
    Function<BigInteger, ByteBuffer> toValue) {
  private static final long SIGN_OF_EACH_BYTE = 0x8080_8080_8080_8080L;
  private static final int UUID_TIME_BITS = 60;
  private static final int SCALES = 15;

  /** The {@link #cuts} for a type, or none if its values cannot be numbered. */
  static List<ByteBuffer> cutsOf(
      DataType type, @Nullable ByteBuffer low, @Nullable ByteBuffer high) {
    long now = System.currentTimeMillis();
    NumberedValues values =
        switch (type.asCql(false, true)) {
          case "tinyint" -> signed(1, 0);
          case "smallint" -> signed(2, 0);
          case "int" -> signed(4, 0);
          case "bigint" -> signed(8, 0);
          case "timestamp" -> signed(8, now);
          case "date" -> unsigned(4, (1L << 31) + Duration.ofMillis(now).toDays());
          case "time" -> unsigned(8, 0);
          case "inet" -> unsigned(16, 0);
          case "float" -> floating(4, Float.floatToIntBits(Float.POSITIVE_INFINITY));
          case "double" -> floating(8, Double.doubleToLongBits(Double.POSITIVE_INFINITY));
          case "uuid" -> uuids(0, 15, 0, now);
          case "timeuuid" -> uuids(1, 1, SIGN_OF_EACH_BYTE, now);
          default -> null;
        };
    return values == null ? List.of() : values.cuts(low, high);
  }

  /**
   * Values at even distances between two ends, of which null is open. Rows seldom fill a type's
   * range, so towards an open end there are also values at growing distances from where they start.
   */
  private List<ByteBuffer> cuts(@Nullable ByteBuffer low, @Nullable ByteBuffer high) {
    BigInteger from = low == null ? min.subtract(ONE) : toNumber.apply(low);
    BigInteger to = high == null ? max.add(ONE) : toNumber.apply(high);
    BigInteger span = to.subtract(from);
    BigInteger pieces = BigInteger.valueOf(ValueSplitter.PIECES);
    List<BigInteger> numbers = new ArrayList<>();
    for (int i = 1; i < ValueSplitter.PIECES; i++) {
      numbers.add(from.add(span.multiply(BigInteger.valueOf(i)).divide(pieces)));
    }
    if (low == null || high == null) {
      BigInteger origin = low != null ? from : high != null ? to : likely;
      BigInteger distance = span;
      for (int i = 0; i < SCALES; i++) {
        distance = distance.divide(pieces);
        numbers.add(origin.add(distance));
        numbers.add(origin.subtract(distance));
      }
    }
    return numbers.stream()
        .filter(number -> number.compareTo(min) >= 0 && number.compareTo(max) <= 0)
        .map(toValue)
        .toList();
  }

  private static NumberedValues signed(int size, long likely) {
    BigInteger half = ONE.shiftLeft(Byte.SIZE * size - 1);
    return new NumberedValues(
        half.negate(),
        half.subtract(ONE),
        BigInteger.valueOf(likely),
        value -> new BigInteger(RawBytes.toArray(value)),
        number -> lastBytes(number, size));
  }

  /** A shorter value, which is an IPv4 address, is padded with zeros. */
  private static NumberedValues unsigned(int size, long likely) {
    return new NumberedValues(
        ZERO,
        ONE.shiftLeft(Byte.SIZE * size).subtract(ONE),
        BigInteger.valueOf(likely),
        value -> new BigInteger(1, Arrays.copyOf(RawBytes.toArray(value), size)),
        number -> lastBytes(number, size));
  }

  /** The bits are a sign and a magnitude. All NaNs are one value, which follows infinity. */
  private static NumberedValues floating(int size, long infinityBits) {
    int sign = Byte.SIZE * size - 1;
    BigInteger infinity = BigInteger.valueOf(infinityBits);
    BigInteger nan = infinity.add(ONE);
    return new NumberedValues(
        infinity.not(),
        nan,
        ZERO,
        value -> {
          BigInteger bits = new BigInteger(1, RawBytes.toArray(value));
          BigInteger magnitude = bits.clearBit(sign);
          if (magnitude.compareTo(infinity) > 0) {
            return nan;
          }
          return bits.testBit(sign) ? magnitude.not() : magnitude;
        },
        number -> lastBytes(number.signum() < 0 ? number.not().setBit(sign) : number, size));
  }

  /** A UUID's number is its version, then the rest of its first half, then its second half. */
  private static NumberedValues uuids(int firstVersion, int lastVersion, long flip, long now) {
    int versionAt = UUID_TIME_BITS + Long.SIZE;
    long time = 1L << UUID_TIME_BITS | Uuids.startOf(now).timestamp();
    return new NumberedValues(
        BigInteger.valueOf(firstVersion).shiftLeft(versionAt),
        BigInteger.valueOf(lastVersion + 1L).shiftLeft(versionAt).subtract(ONE),
        BigInteger.valueOf(time).shiftLeft(Long.SIZE),
        value -> {
          long first = inSortOrder(value.getLong(value.position()));
          long second = value.getLong(value.position() + Long.BYTES) ^ flip;
          return new BigInteger(1, uuid(first, second).array());
        },
        number ->
            uuid(inUuidOrder(number.shiftRight(Long.SIZE).longValue()), number.longValue() ^ flip));
  }

  /** Version 1 stores the low, middle and high bits of its time in that order. */
  private static long inSortOrder(long half) {
    long version = (half >>> 12) & 0xF;
    long rest =
        version == 1
            ? (half & 0xFFF) << 48 | ((half >>> 16) & 0xFFFF) << 32 | half >>> 32
            : (half >>> 16) << 12 | (half & 0xFFF);
    return version << UUID_TIME_BITS | rest;
  }

  private static long inUuidOrder(long sorted) {
    long version = sorted >>> UUID_TIME_BITS;
    long rest =
        version == 1
            ? sorted << 32 | ((sorted >>> 32) & 0xFFFF) << 16 | ((sorted >>> 48) & 0xFFF)
            : (sorted >>> 12) << 16 | (sorted & 0xFFF);
    return rest | version << 12;
  }

  private static ByteBuffer uuid(long first, long second) {
    return ByteBuffer.allocate(2 * Long.BYTES).putLong(0, first).putLong(Long.BYTES, second);
  }

  private static ByteBuffer lastBytes(BigInteger number, int size) {
    byte[] bytes = new byte[size];
    for (int i = 0; i < size; i++) {
      bytes[size - 1 - i] = number.shiftRight(Byte.SIZE * i).byteValue();
    }
    return ByteBuffer.wrap(bytes);
  }
}
