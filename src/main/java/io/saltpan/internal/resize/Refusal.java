package io.saltpan.internal.resize;

import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.TableName;

/** A row cannot be carried over faithfully. */
public final class Refusal extends SaltpanException {
  public Refusal(TableName table, String problem) {
    super(table + ": " + problem);
  }

  /** What a caller would have been told before the job began. */
  Refusal(IllegalArgumentException problem) {
    super(String.valueOf(problem.getMessage()));
  }

  static Refusal ofHiddenTtl(TableName table) {
    return new Refusal(
        table,
        "some row has no value outside its key and may have a TTL, which CQL does not show for such a row. If such rows never expire, add assumeNoTtls().");
  }
}
