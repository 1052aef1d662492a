package io.saltpan.internal.read;

import java.util.Optional;

/**
 * What a short search showed of the rows that a scan has left.
 *
 * @param row one of them, if any was found. It need not be the next, and may have only its key.
 * @param mayHaveRows false only if the scan is known to have none left
 */
record LookAhead(Optional<RawRow> row, boolean mayHaveRows) {
  /**
   * How many empty partitions the search may pass. It only saves the caller from asking for an
   * empty page, and many callers never ask for a second.
   */
  static final int MAX_EMPTY = 256;

  static final LookAhead NOTHING = new LookAhead(Optional.empty(), false);
  static final LookAhead UNKNOWN = new LookAhead(Optional.empty(), true);

  /** The result of a search that found a row, or came to the scan's end. */
  static LookAhead of(Optional<RawRow> row) {
    return new LookAhead(row, row.isPresent());
  }
}
