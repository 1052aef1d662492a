package io.saltpan.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The oracle. A read must show each row as the newest write acknowledged before the read began left
 * it, or as a write with a later timestamp did, which may have failed or be under way.
 */
final class History {

  /** A put of a value, a put that clears it, or a delete. */
  static final class Attempt {
    final int key;
    final int id;
    final boolean deletes;
    final Integer value;
    long stamp;

    /** Whether it may have no effect although it is acknowledged. */
    boolean optional;

    long acknowledgedAt = Long.MAX_VALUE;

    Attempt(int key, int id, boolean deletes, Integer value) {
      this.key = key;
      this.id = id;
      this.deletes = deletes;
      this.value = value;
    }

    boolean explains(Data.Visible row) {
      return row == null ? deletes : !deletes && Objects.equals(value, row.value());
    }
  }

  final List<String> violations = new ArrayList<>();
  int reads;

  private final List<Attempt> sent = new ArrayList<>();

  void sent(Attempt write) {
    sent.add(write);
  }

  boolean hasAcknowledgedPut(int key, int id, long before) {
    return sent.stream()
        .anyMatch(
            write ->
                write.key == key
                    && write.id == id
                    && !write.deletes
                    && write.acknowledgedAt < before);
  }

  long acknowledged() {
    return sent.stream().filter(write -> write.acknowledgedAt != Long.MAX_VALUE).count();
  }

  void check(int key, long begunAt, List<Map<Integer, Data.Visible>> buckets) {
    reads++;
    for (int id = 0; id < Events.ROWS; id++) {
      Data.Visible row = null;
      for (Map<Integer, Data.Visible> bucket : buckets) {
        if (row != null && bucket.containsKey(id)) {
          violations.add("row " + id + " was read twice");
        }
        row = bucket.getOrDefault(id, row);
      }
      checkRow(key, id, begunAt, row);
    }
  }

  void checkRow(int key, int id, long begunAt, Data.Visible row) {
    if (!isExplained(key, id, begunAt, row)) {
      violations.add("a read begun at %d found %d/%d as %s".formatted(begunAt, key, id, row));
    }
  }

  private boolean isExplained(int key, int id, long begunAt, Data.Visible row) {
    long newestAcknowledged = Long.MIN_VALUE;
    long newestExplanation = Long.MIN_VALUE;
    for (Attempt write : sent) {
      if (write.key == key && write.id == id) {
        if (write.acknowledgedAt < begunAt && !write.optional) {
          newestAcknowledged = Math.max(newestAcknowledged, write.stamp);
        }
        if (write.explains(row)) {
          newestExplanation = Math.max(newestExplanation, write.stamp);
        }
      }
    }
    return newestExplanation >= newestAcknowledged
        && (row == null || newestExplanation != Long.MIN_VALUE);
  }
}
