package io.saltpan;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The requests for some buckets failed: the cluster refused them, reported an error, or did not
 * answer in time. The cause is the driver's error, and those of other buckets are suppressed
 * exceptions.
 */
public class RequestFailedException extends SaltpanException {
  private final String table;
  private final List<Integer> buckets;

  /** A failure of these buckets. */
  public RequestFailedException(
      String message,
      @Nullable Throwable cause,
      boolean mayHaveBeenApplied,
      String table,
      List<Integer> buckets) {
    super(message, cause, mayHaveBeenApplied);
    this.table = table;
    this.buckets = List.copyOf(buckets);
  }

  /** The table, as {@code keyspace.table}; for a batch, all of its tables. */
  public String table() {
    return table;
  }

  /** The numbers of the buckets that failed, in order. A table without a salt has only bucket 0. */
  public List<Integer> buckets() {
    return buckets;
  }
}
