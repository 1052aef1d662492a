package io.saltpan.internal.job;

import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.TableName;

/** A copy cannot go on, since it would change or lose some row's data. */
public final class CopyRefusedException extends SaltpanException {
  public CopyRefusedException(TableName table, String problem) {
    super(table + ": " + problem);
  }

  /** Wraps a refusal that arose after the job began. */
  public CopyRefusedException(RuntimeException problem) {
    super(String.valueOf(problem.getMessage()));
  }

  public static CopyRefusedException ofHiddenTtl(TableName table) {
    return new CopyRefusedException(
        table,
        "some row has no value outside its key and may have a TTL, which CQL does not show for such a row. If such rows never expire, add assumeNoTtls().");
  }
}
