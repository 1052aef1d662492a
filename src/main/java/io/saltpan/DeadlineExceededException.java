package io.saltpan;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call's deadline passed while it waited for some buckets, or for other work such as reading the
 * table's layout.
 */
public final class DeadlineExceededException extends RequestFailedException {

  /** A deadline missed by these buckets. */
  public DeadlineExceededException(
      String message,
      @Nullable Throwable cause,
      boolean mayHaveBeenApplied,
      String table,
      List<Integer> buckets) {
    super(message, cause, mayHaveBeenApplied, table, buckets);
  }
}
