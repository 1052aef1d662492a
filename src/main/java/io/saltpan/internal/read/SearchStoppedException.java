package io.saltpan.internal.read;

import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.period.Timeline;

/**
 * A scan has searched as many empty partitions as it may, and has given out every row up to there.
 * Whoever holds those rows turns it into the public {@link io.saltpan.SearchLimitException}.
 */
public final class SearchStoppedException extends SaltpanException {
  private final transient Timeline.PeriodRange unsearched;

  SearchStoppedException(String message, Timeline.PeriodRange unsearched) {
    super(message);
    this.unsearched = unsearched;
  }

  /** For {@code exceptionally}: the error, if it is one of these. Throws any other. */
  static SearchStoppedException orThrow(Throwable error) {
    if (Futures.unwrap(error) instanceof SearchStoppedException stop) {
      return stop;
    }
    throw Futures.unchecked(Futures.unwrap(error));
  }

  /** The period at which it stopped, and all that follow in the scan's direction. */
  Timeline.PeriodRange unsearched() {
    return unsearched;
  }

  String reason() {
    return String.valueOf(getMessage());
  }
}
