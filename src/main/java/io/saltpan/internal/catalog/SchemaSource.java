package io.saltpan.internal.catalog;

import io.saltpan.internal.schema.NodeState;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Supplies an open table's current schema. The futures may complete on a driver thread. */
public interface SchemaSource {

  /** The schema as it was last read. */
  SchemaSnapshot snapshot();

  /** Whether the driver has heard of a change that the snapshot may lack. */
  boolean isBehind();

  /** Why the table can no longer be used, as of the last check. */
  @Nullable String problem();

  /** Brings the snapshot up to date with a node, which is asked after this call. */
  CompletableFuture<NodeState> check();

  /**
   * As {@link #check}, but it may do without if one that began within {@code age} has succeeded.
   */
  default CompletableFuture<?> checkIfOlderThan(Duration age) {
    return check();
  }

  /** Whether any node has the side table. One node alone may not have heard of it yet. Blocks. */
  boolean anyNodeHasSideTable();
}
