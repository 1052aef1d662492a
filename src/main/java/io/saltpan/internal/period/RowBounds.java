package io.saltpan.internal.period;

/**
 * How far back and ahead a table's rows can be dated, in epoch milliseconds. A read without bounds
 * of its own searches only the periods in between.
 *
 * <p>Rows that expire are kept apart from rows that may live for ever, because only their lower
 * bound moves forward with the clock.
 *
 * @param keptFrom the earliest date of a row that may never expire
 * @param expiringFrom the earliest date of a row that expires within {@code retention}
 * @param retention how long after its own date such a row lives at most
 * @param ahead how far ahead of the clock a row can be dated
 */
public record RowBounds(long keptFrom, long expiringFrom, long retention, long ahead) {
  /** The earliest date where there is no such row. */
  public static final long NO_ROWS = Long.MAX_VALUE;

  /** The earliest date where a row may be of any age. */
  public static final long ANY_AGE = Long.MIN_VALUE;

  public static final RowBounds EMPTY = kept(NO_ROWS, 0);

  public static RowBounds kept(long from, long ahead) {
    return new RowBounds(from, NO_ROWS, 0, ahead);
  }

  public static RowBounds expiring(long from, long retention, long ahead) {
    return new RowBounds(NO_ROWS, from, retention, ahead);
  }

  /** Whether a row with this date is within the bounds for as long as it lives. */
  public boolean cover(long dated, long expiresAt, long now) {
    return dated <= now + ahead && reachBackTo(dated, expiresAt);
  }

  public boolean reachBackTo(long dated, long expiresAt) {
    return dated >= keptFrom || (dated >= expiringFrom && expiresAt <= dated + retention);
  }

  /** The earliest date of a row that is alive at a time. */
  public long oldestAt(long time) {
    return Math.min(keptFrom, Math.max(expiringFrom, time - retention));
  }

  public RowBounds union(RowBounds other) {
    return new RowBounds(
        Math.min(keptFrom, other.keptFrom),
        Math.min(expiringFrom, other.expiringFrom),
        Math.max(retention, other.retention),
        Math.max(ahead, other.ahead));
  }

  public boolean contain(RowBounds other) {
    return union(other).equals(this);
  }

  public RowBounds withAhead(long other) {
    return new RowBounds(keptFrom, expiringFrom, retention, other);
  }

  public RowBounds withKeptFrom(long other) {
    return new RowBounds(other, expiringFrom, retention, ahead);
  }
}
