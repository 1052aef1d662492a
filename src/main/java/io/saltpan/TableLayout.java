package io.saltpan;

import io.saltpan.internal.inspect.LayoutText;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What is stored of a table's buckets and periods, at one moment. Its {@code toString} is a report,
 * which shows the values of keys that have a count of their own.
 *
 * @param format that of the stored definition; 1 until {@link BucketedTable#upgrade} has run on a
 *     table from the first version
 * @param settings the columns, salt, periods, bounds and ranking, as text by name, for people to
 *     read
 * @param counts those that reads use: first for all other keys, then key by key, each in order of
 *     time
 * @param sideTables those of its ranking, adds and period index
 * @param move the resize that is under way or was left unfinished
 */
public record TableLayout(
    String table,
    int format,
    Map<String, String> settings,
    List<KeyBuckets> counts,
    List<String> sideTables,
    Optional<Move> move) {

  /**
   * The buckets of a key, from some period until the next entry of that key.
   *
   * @param key its values in the table's order, or empty for all keys that have no entry
   * @param from when the first period begins, or empty for all earlier periods
   * @param automatic whether the key's count is left to {@link TableBuilder#autoResize}
   */
  public record KeyBuckets(
      Optional<List<Object>> key,
      Optional<Instant> from,
      int buckets,
      int firstBucket,
      boolean automatic) {}

  /**
   * A resize that has not ended.
   *
   * @param phase as in {@link Job.Progress}
   * @param rowsCopied as of its last checkpoint
   * @param target the counts that it leads to, for the keys that it changes
   */
  public record Move(String phase, boolean automatic, long rowsCopied, List<KeyBuckets> target) {}

  @Override
  public String toString() {
    return LayoutText.of(this);
  }
}
