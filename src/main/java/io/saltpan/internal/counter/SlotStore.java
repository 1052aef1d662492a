package io.saltpan.internal.counter;

import io.saltpan.internal.layout.Key;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads and writes the rows of counters for one call, at a quorum. A simulation replaces it. */
public interface SlotStore {
  /**
   * All rows of a counter or, if {@code only} names a slot, at least that and the {@link
   * Slot#RESET} row.
   */
  CompletableFuture<List<Slot>> read(Key counter, @Nullable String only);

  /** Of two versions of a row, the one with the greater timestamp is kept. */
  CompletableFuture<Void> write(Key counter, Slot slot, long timestamp);

  /** How long a counter that begins now is to last, in milliseconds, or zero for ever. */
  CompletableFuture<Long> lifetime();

  /** The time by which counters start and expire, in epoch milliseconds. */
  long now();

  /** Waits for work that calls share, within this call's deadline. */
  <T> CompletableFuture<T> await(CompletableFuture<T> shared, String what);
}
