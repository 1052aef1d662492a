package io.saltpan.internal.scan;

import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.TableName;

/** Some rows cannot be read, since no request for them stays under the server's tombstone limit. */
public final class TombstoneLimitException extends SaltpanException {

  TombstoneLimitException(TableName table, String why) {
    super(
        "%s: a read meets more tombstones than the server allows, and %s. Compact the table once gc_grace_seconds has passed, or raise tombstone_failure_threshold."
            .formatted(table, why));
  }

  static TombstoneLimitException in(TableName table, ClusteringRange range) {
    return new TombstoneLimitException(
        table,
        range.isOneRow()
            ? "they are in a single row"
            : "no narrower range of %s (%s) can be asked for"
                .formatted(range.column(), range.column().declared()));
  }
}
