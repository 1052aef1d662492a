package io.saltpan.internal.catalog;

import io.saltpan.internal.layout.Layout;
import java.util.concurrent.CompletableFuture;

/** Where one table's layout is kept. Each method fails if the layout is gone. */
public interface LayoutStore {

  /** The layout as a quorum of this data centre has it: {@code known} itself, if it is that. */
  CompletableFuture<Layout> read(Layout known);

  /** The layout after every change that was decided, anywhere. Blocks. */
  Layout latest();

  /** Compares and sets, and returns false if the layout was no longer {@code expected}. Blocks. */
  boolean replace(Layout expected, Layout next);

  /**
   * Reads the layout from all replicas, which repairs those that lag. Any lease that is taken
   * afterwards is on this revision or a later one. A compare-and-set promises less: under Paxos v2
   * it can succeed while a whole data centre is cut off. Blocks.
   */
  Layout confirm();
}
