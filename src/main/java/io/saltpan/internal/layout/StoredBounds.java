package io.saltpan.internal.layout;

import io.saltpan.internal.period.RowBounds;

/**
 * How far back and ahead a table's rows are dated, as all instances have agreed. A query with no
 * bounds of its own searches only the periods in between.
 *
 * <p>No row may be acknowledged before every instance searches its period. So bounds widen in two
 * steps: {@code searched} first, and {@code writable} a lease later, when no instance can still
 * hold the narrower ones. They narrow in the opposite order.
 *
 * <p>Until some instance declares an earliest time or a retention, every query brings its own lower
 * bound. The stored lower bound then only records how far back rows go, and widens with no wait.
 * Nor do all replicas have to know: only a later revision, which includes it, can be relied on.
 *
 * @param searched where reads look
 * @param writable where rows may be written, which is never outside {@code searched}
 * @param earliest the least {@code earliest} setting of any instance, which binds the instances
 *     that declare none
 * @param reliedOn whether queries may use the lower bound in place of their own
 * @param complete whether no row is older than the lower bound. That is unknown for rows that other
 *     clients wrote, or that were written under format 1.
 * @param narrowings how often a narrowing has begun or ended, so that a widening notices one
 */
public record StoredBounds(
    RowBounds searched,
    RowBounds writable,
    long earliest,
    boolean reliedOn,
    boolean complete,
    int narrowings) {

  /** The bounds of a table without periods, where every read covers all dates. */
  public static final StoredBounds NONE =
      new StoredBounds(RowBounds.EMPTY, RowBounds.EMPTY, RowBounds.ANY_AGE, false, true, 0);

  /** Whether nothing at all is known about the age of the oldest row. */
  public boolean isUnbounded() {
    return searched.keptFrom() == RowBounds.ANY_AGE;
  }

  /** The first step of a widening. */
  StoredBounds searching(RowBounds wanted) {
    long from = Math.min(wanted.keptFrom(), wanted.expiringFrom());
    return new StoredBounds(
        searched.union(wanted),
        reliedOn ? writable : writable.union(wanted.withAhead(0)),
        Math.min(earliest, from),
        reliedOn,
        complete,
        narrowings);
  }

  /** The second step of a widening, given the bounds that every instance has had time to learn. */
  StoredBounds writing(RowBounds wanted, StoredBounds known) {
    return known.narrowings == narrowings && known.searched.contain(wanted)
        ? with(searched, writable.union(wanted))
        : this;
  }

  public StoredBounds with(RowBounds otherSearched, RowBounds otherWritable) {
    return new StoredBounds(otherSearched, otherWritable, earliest, reliedOn, complete, narrowings);
  }

  /** These bounds marked incomplete, and also searching the sampled rows in {@code seen}. */
  public StoredBounds untrusted(RowBounds seen) {
    return new StoredBounds(searched.union(seen), writable, earliest, reliedOn, false, narrowings);
  }

  /**
   * These bounds once an instance has declared a lower bound. Where nothing was known, its earliest
   * time is taken on trust.
   */
  public StoredBounds reliedOnFrom(long declaredEarliest) {
    if (reliedOn || (isUnbounded() && declaredEarliest == RowBounds.ANY_AGE)) {
      return this;
    }
    long from = isUnbounded() ? declaredEarliest : searched.keptFrom();
    return new StoredBounds(
        searched.withKeptFrom(from),
        isUnbounded() ? writable.withKeptFrom(from) : writable,
        earliest,
        true,
        complete,
        narrowings);
  }

  /**
   * The first step of a narrowing, to bounds that are writable already. From now on a write outside
   * them has to widen them again.
   */
  public StoredBounds narrowingTo(RowBounds declared, long declaredEarliest) {
    return new StoredBounds(
        searched, declared, declaredEarliest, reliedOn, complete, narrowings + 1);
  }

  /**
   * The last step of a narrowing, given the bounds of all rows that a scan found after the first.
   *
   * @param relyOn whether queries are going to use the lower bound
   */
  public StoredBounds narrowedTo(RowBounds found, boolean relyOn) {
    return new StoredBounds(
        writable.union(found), writable, earliest, reliedOn || relyOn, true, narrowings + 1);
  }
}
