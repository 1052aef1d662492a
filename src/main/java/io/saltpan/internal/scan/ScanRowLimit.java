package io.saltpan.internal.scan;

import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableSchema;
import java.util.List;
import java.util.Set;

/**
 * Computes from a table's column types the most rows that a scan may request at once. The server
 * builds a whole page in memory, with no limit on its bytes. A row may be far wider than all before
 * it, so the limit follows from the column types and not from the rows seen.
 */
public final class ScanRowLimit {

  /** A node with a heap of 1 GB can serve this many rows of 1 MB. */
  private static final int WITH_LONG_VALUES = 100;

  /** A clustering key has at most 64 KB. */
  private static final int WITH_LONG_KEYS = 16 * WITH_LONG_VALUES;

  private static final Set<String> SHORT_TYPES =
      Set.of(
          "boolean",
          "tinyint",
          "smallint",
          "int",
          "bigint",
          "varint",
          "float",
          "double",
          "decimal",
          "date",
          "time",
          "timestamp",
          "duration",
          "uuid",
          "timeuuid",
          "inet");

  private ScanRowLimit() {}

  public static int max(TableSchema schema) {
    if (!areShort(schema.regular())) {
      return WITH_LONG_VALUES;
    }
    return areShort(schema.clustering()) ? Integer.MAX_VALUE : WITH_LONG_KEYS;
  }

  private static boolean areShort(List<Column> columns) {
    return columns.stream().allMatch(c -> SHORT_TYPES.contains(c.type().asCql(false, true)));
  }
}
