package io.saltpan.internal.layout;

/**
 * A table's ranking as its layout records it, which obliges every write to update the side table.
 * Times are in microseconds.
 *
 * @param addedAt when it was added to a table that was already in use, or else zero. It tells a
 *     ranking from an earlier one whose side table was dropped.
 * @param unmarkedUntil deletes with a timestamp up to this may have left no mark in the side table
 */
public record StoredRanking(RankingDefinition definition, long addedAt, long unmarkedUntil) {
  /** While some instance may not know of the ranking, any delete may be unmarked. */
  private static final long NOT_YET_KNOWN_TO_ALL = Long.MAX_VALUE;

  /** A ranking that has been there since before the table's first write. */
  public static StoredRanking fromTheStart(RankingDefinition definition) {
    return new StoredRanking(definition, 0, Long.MIN_VALUE);
  }

  static StoredRanking added(RankingDefinition definition, long now) {
    return new StoredRanking(definition, now, NOT_YET_KNOWN_TO_ALL);
  }

  /** Whether every instance that can still acknowledge a write knows of it. */
  public boolean isKnownToAll() {
    return unmarkedUntil != NOT_YET_KNOWN_TO_ALL;
  }

  public StoredRanking withUnmarkedUntil(long time) {
    return new StoredRanking(definition, addedAt, time);
  }

  /** Whether every delete that could still undo a write with this timestamp has left a mark. */
  boolean marksDeletesAfter(long timestamp, long now, long gcGrace) {
    return timestamp > unmarkedUntil || now - unmarkedUntil >= gcGrace;
  }
}
