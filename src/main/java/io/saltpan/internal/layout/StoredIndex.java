package io.saltpan.internal.layout;

import java.util.UUID;

/**
 * A table's period index as its layout records it, which obliges every put to store its entry.
 *
 * @param id tells its entries from those of any earlier index in the same table
 */
public record StoredIndex(UUID id, State state) {
  /** Writes keep the index in every state, and reads use it only when it is complete. */
  public enum State {
    /** Rows from before it was added may lack their entries. */
    FILLING,
    COMPLETE,
    /** It has lost entries, and is removed once no instance can be reading it. */
    REMOVING
  }

  public boolean isComplete() {
    return state == State.COMPLETE;
  }

  public StoredIndex in(State other) {
    return new StoredIndex(id, other);
  }
}
