package io.saltpan.internal.merge;

/**
 * Offset-value codes: a row's key, summed up in one number relative to an earlier key, its base.
 *
 * <p>Read a key as a string of digits, each a stretch of one column. The code holds the place of
 * the first digit that differs from the base, and that digit's value. A later place gives a smaller
 * code, since the row is then closer to the base. For two rows with the same base, it follows that:
 *
 * <ul>
 *   <li>if the codes differ, the smaller one belongs to the earlier row;
 *   <li>the later row then has the same code relative to the earlier row as it had to the base.
 * </ul>
 *
 * <p>Both hold even if a value only approximates its digit, so long as it never contradicts the
 * order. A digit that cannot be summed up has the value 0, and merely ties more often.
 *
 * <pre>
 * | 0 | place, counted down: 9 bits | value: 40 bits | left free for the lane: 14 bits |
 * </pre>
 *
 * <p>Where 40 bits would tie too often, the value runs on into a second number, the code's tail.
 */
final class OffsetValueCode {
  static final int LANE_BITS = 14;
  static final int VALUE_BITS = 40;
  static final long VALUE_MASK = (1L << VALUE_BITS) - 1;

  /** How many places the columns of a key can share out. */
  static final int PLACES = 510;

  private static final int PLACE_SHIFT = VALUE_BITS + LANE_BITS;

  /** The row equals its base. */
  static final long EQUAL = 0;

  /** The row has no base yet: it ties with all others of its kind, from the first place on. */
  static final long UNKNOWN = (PLACES + 1L) << PLACE_SHIFT;

  /** There is no row: this follows every other code. */
  static final long END = UNKNOWN | VALUE_MASK << LANE_BITS;

  private OffsetValueCode() {}

  static long of(int place, long value) {
    return (long) (PLACES - place) << PLACE_SHIFT | value << LANE_BITS;
  }

  /** As {@link ColumnCoder#difference}, for two values of one digit. */
  static long difference(int place, long a, long b) {
    return Long.signum(b - a) * of(place, Math.max(a, b));
  }

  /** The place at which a row leaves its base; -1 for {@link #UNKNOWN}. */
  static int place(long code) {
    return PLACES - (int) (code >>> PLACE_SHIFT);
  }
}
