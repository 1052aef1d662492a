package io.saltpan.internal.index;

import java.util.concurrent.atomic.AtomicLong;

/**
 * What an instance knows of an entry that it has stored. Every later range delete finds the entry,
 * and leaves tombstones in its period. An earlier one may have skipped the period, so a put that
 * could be older than such a delete has to read the {@link DeleteRecords}.
 */
public final class StoredEntry {
  /** No delete that skipped the period has a later timestamp than this. */
  private final AtomicLong deletedUpTo;

  StoredEntry(long deletedUpTo) {
    this.deletedUpTo = new AtomicLong(deletedUpTo);
  }

  /** Whether a delete that skipped the period may cover a put with this timestamp. */
  public boolean mayBeDeleted(long timestamp) {
    return timestamp <= deletedUpTo.get();
  }

  /** Notes that the records have no delete for the period with a later timestamp than this. */
  public void noDeleteAfter(long timestamp) {
    deletedUpTo.accumulateAndGet(timestamp, Math::min);
  }
}
