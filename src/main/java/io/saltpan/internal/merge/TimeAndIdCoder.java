package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.cql.SortPrefix;

/**
 * Computes the merge's {@linkplain KeyCoder codes} for a timestamp that a uuid follows, the usual
 * clustering key of a log. A hot key has many rows to the millisecond, which would all tie, so the
 * digit that ends the time also begins the id.
 *
 * <p>Three digits: the time's high bits, which change every 17 minutes; its low 20 bits with the
 * id's first 20; and whatever the time's {@link SortPrefix} leaves out. The id also keeps its own
 * coder.
 */
final class TimeAndIdCoder extends ColumnCoder {
  private static final int TIME_BITS = 20;
  private static final int ID_BITS = KeyCoder.VALUE_BITS - TIME_BITS;

  private final PrefixCoder time;
  private final PrefixCoder id;

  TimeAndIdCoder(PrefixCoder time, PrefixCoder id) {
    super(0, time.firstPlace, time.flip != 0);
    this.time = time;
    this.id = id;
  }

  @Override
  long difference(Row a, Row b) {
    long x = time.key(a);
    long y = time.key(b);
    if (high(x) != high(y)) {
      return x < y ? highCode(high(y)) : -highCode(high(x));
    }
    long difference = KeyCoder.digitDifference(firstPlace + 1, low(x, a), low(y, b));
    return difference != KeyCoder.EQUAL || identifies(x) ? difference : time.difference(a, b);
  }

  @Override
  void encodePlain(CodedRows batch) {
    // Two short loops keep more cache misses in flight than one long one.
    long[] codes = batch.codes;
    for (int i = 0; i < codes.length; i++) {
      codes[i] = time.key(batch.row(i));
    }
    long baseHigh = -1;
    long baseLow = -1;
    for (int i = 0; i < codes.length; i++) {
      long high = high(codes[i]);
      long low = low(codes[i], batch.row(i));
      if (high != baseHigh) {
        codes[i] = highCode(high);
      } else {
        codes[i] = low != baseLow ? KeyCoder.code(firstPlace + 1, low) : KeyCoder.EQUAL;
      }
      baseHigh = high;
      baseLow = low;
    }
  }

  private static long high(long key) {
    return (key ^ Long.MIN_VALUE) >>> TIME_BITS;
  }

  /** The digit has four bits too many for a code, and only absurd dates need them. */
  private long highCode(long high) {
    long centred = high - high(0) + KeyCoder.VALUE_MASK / 2;
    return KeyCoder.code(firstPlace, Math.max(0, Math.min(centred, KeyCoder.VALUE_MASK)));
  }

  private long low(long key, Row row) {
    // The id has a say only between equal times.
    long start = identifies(key) ? (id.key(row) ^ Long.MIN_VALUE) >>> (Long.SIZE - ID_BITS) : 0;
    return (key << ID_BITS | start) & KeyCoder.VALUE_MASK;
  }

  private boolean identifies(long key) {
    return SortPrefix.INT64.identifies(key ^ flip);
  }
}
