package io.saltpan.internal.counter;

import io.saltpan.CallOptions;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * One call's add, and its outcome. The caller gives up on it by failing that.
 *
 * @param position {@link Slot#NO_POSITION} unless it is from a source
 */
public record Add(
    SlotId slot,
    long amount,
    long position,
    Add.SharedCalls calls,
    CompletableFuture<Void> outcome) {
  /** Does the work of several adds as a call of its own, which goes on if their callers give up. */
  public interface SharedCalls {
    /** Adds can share their requests only if these are equal. */
    CallOptions options();

    CompletableFuture<Void> run(Function<SlotStore, CompletableFuture<Void>> work);
  }
}
