package io.saltpan.internal.counter;

import io.saltpan.CallOptions;
import io.saltpan.internal.request.Call;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * One call's add. A caller that gives up fails the outcome, and an add that is still waiting is
 * then dropped.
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
    CallOptions options();

    CompletableFuture<Void> run(Function<SlotStore, CompletableFuture<Void>> work);
  }

  /** Their deadlines may differ, since each caller waits only until its own. */
  boolean canShareRequestsWith(Add other) {
    CallOptions own = calls.options();
    CallOptions others = other.calls.options();
    return own.consistency().equals(others.consistency())
        && own.executionProfile().equals(others.executionProfile());
  }

  Duration deadline() {
    return calls.options().deadline().orElse(Call.DEFAULT_DEADLINE);
  }
}
