package io.saltpan.internal.scan;

import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.TableName;

/** Some rows cannot be read, since no request for them stays under the server's tombstone limit. */
public final class TombstoneLimitException extends SaltpanException {

  private final String problem;

  private TombstoneLimitException(TableName table, String problem) {
    super(table + ": " + problem);
    this.problem = problem;
  }

  /** The cause and the remedy, without the table's name. */
  public String problem() {
    return problem;
  }

  static TombstoneLimitException in(TableName table, ClusteringRange range) {
    return because(
        table,
        range.isOneRow()
            ? "they are in a single row"
            : "no narrower range of %s (%s) can be asked for"
                .formatted(range.column(), range.column().declared()));
  }

  static TombstoneLimitException because(TableName table, String why) {
    return new TombstoneLimitException(
        table,
        "a read meets more tombstones than the server allows, and %s. Compact the table once gc_grace_seconds has passed, or raise tombstone_failure_threshold."
            .formatted(why));
  }
}
