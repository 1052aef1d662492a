package io.saltpan.internal.counter;

import io.saltpan.CallOptions;
import io.saltpan.internal.request.Call;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One call's add, to a counter or to a ranking's member. A caller that gives up fails the outcome,
 * and an add that is still waiting is then dropped.
 *
 * @param row the counter's key, or the member's primary key
 * @param position {@link Slot#NO_POSITION} unless it is from a source
 */
public record Add(
    SlotId slot,
    List<ByteBuffer> row,
    long amount,
    long position,
    Add.SharedCalls calls,
    CompletableFuture<Void> outcome) {

  /** Stores several adds in a call of its own, which goes on if their callers give up. */
  public interface SharedCalls {
    CallOptions options();

    /** May fail single adds. The result is the outcome of all the others. */
    CompletableFuture<Void> store(List<Add> adds);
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
