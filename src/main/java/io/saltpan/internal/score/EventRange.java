package io.saltpan.internal.score;

import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.Slot;

/**
 * The events of one source that count in a generation: those after one position, up to another.
 *
 * <p>A source's running total for a member is never reset, so it depends on the position alone.
 * Consumers that disagree on where a generation's events begin can therefore join their ranges.
 */
record EventRange(EventRange.Point after, EventRange.Point last) {
  static final EventRange NONE = new Point(Slot.NO_POSITION, 0).emptyRange();

  /**
   * A position in a source.
   *
   * @param total the sum of all its adds to the member up to there, which may wrap around
   */
  record Point(long position, long total) implements Comparable<Point> {
    EventRange emptyRange() {
      return new EventRange(this, this);
    }

    /** All readers must choose the same, even if a position was sent with two amounts. */
    @Override
    public int compareTo(Point other) {
      return position != other.position
          ? Long.compare(position, other.position)
          : Long.compare(total, other.total);
    }
  }

  long amount() {
    return last.total - after.total;
  }

  EventRange plus(Add event) {
    return new EventRange(after, new Point(event.position(), last.total + event.amount()));
  }

  /** The least range that has the events of both. */
  EventRange joinedWith(EventRange other) {
    return new EventRange(
        after.compareTo(other.after) <= 0 ? after : other.after,
        last.compareTo(other.last) >= 0 ? last : other.last);
  }
}
