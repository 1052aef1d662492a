package io.saltpan.internal.scan;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.type.codec.TypeCodecs;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the values at which to cut a range of varints or decimals into pieces, when reading it
 * whole meets the server's tombstone limit. It picks round numbers, so that repeated splits arrive
 * exactly at a value that many rows share.
 */
enum DecimalSplitter {
  VARINT,
  DECIMAL;

  /** A short value can have a huge exponent, and a sum with it would fill the heap. */
  private static final int MAX_DIGITS = 1000;

  /** Numbers that spread over a range, of which a null end is open. */
  List<ByteBuffer> cuts(@Nullable ByteBuffer low, @Nullable ByteBuffer high) {
    BigDecimal from = low == null ? BigDecimal.ZERO : decode(low);
    BigDecimal to = high == null ? BigDecimal.ZERO : decode(high);
    if (isHuge(from) || isHuge(to)) {
      return List.of();
    }
    List<BigDecimal> numbers =
        low == null || high == null ? around(low == null ? to : from) : evenly(from, to);
    return numbers.stream().map(this::encode).toList();
  }

  private static boolean isHuge(BigDecimal number) {
    return number.precision() > MAX_DIGITS || Math.abs((long) number.scale()) > MAX_DIGITS;
  }

  /** Numbers on both sides of an origin, at distances that grow tenfold. */
  private static List<BigDecimal> around(BigDecimal origin) {
    int digits = Math.max(0, origin.precision() - origin.scale());
    List<BigDecimal> numbers = new ArrayList<>();
    for (int power = Math.max(0, digits - ValueSplitter.PIECES);
        power < digits + ValueSplitter.PIECES;
        power++) {
      numbers.add(origin.add(BigDecimal.TEN.pow(power)));
      numbers.add(origin.subtract(BigDecimal.TEN.pow(power)));
    }
    return numbers;
  }

  /** The multiples of the power of ten that gives from 2 to 20 pieces. */
  private List<BigDecimal> evenly(BigDecimal from, BigDecimal to) {
    BigDecimal half = to.subtract(from).multiply(new BigDecimal("0.5"));
    int power = half.precision() - half.scale() - 1;
    int scale = this == VARINT ? Math.min(0, -power) : -power;
    List<BigDecimal> numbers = new ArrayList<>();
    BigDecimal next = from.setScale(scale, RoundingMode.CEILING);
    for (; half.signum() > 0 && next.compareTo(to) < 0; next = next.add(next.ulp())) {
      numbers.add(next);
    }
    return numbers;
  }

  private BigDecimal decode(ByteBuffer value) {
    return this == VARINT
        ? new BigDecimal(TypeCodecs.VARINT.decode(value, ProtocolVersion.DEFAULT))
        : requireNonNull(TypeCodecs.DECIMAL.decode(value, ProtocolVersion.DEFAULT));
  }

  private ByteBuffer encode(BigDecimal number) {
    return requireNonNull(
        this == VARINT
            ? TypeCodecs.VARINT.encode(number.toBigIntegerExact(), ProtocolVersion.DEFAULT)
            : TypeCodecs.DECIMAL.encode(number, ProtocolVersion.DEFAULT));
  }
}
