package io.saltpan.internal.catalog;

import io.saltpan.internal.layout.Layout;
import java.util.concurrent.CompletableFuture;

/** Reads and replaces one table's stored layout. Each method fails if the layout is gone. */
public interface LayoutStore {

  /**
   * Reads the layout at LOCAL_QUORUM or, in format 2, from one replica if there is no quorum. It is
   * at least the last revision that was confirmed, but may be older than {@code known}.
   */
  CompletableFuture<Layout> read(Layout known);

  /** Reads the layout at SERIAL, which shows every change decided in any data centre. Blocks. */
  Layout latest();

  /** Compares and sets, and returns false if the layout was no longer {@code expected}. Blocks. */
  boolean replace(Layout expected, Layout next);

  /**
   * Reads the layout from all replicas, which repairs those that lag. Any lease that is taken
   * afterwards is on this revision or a later one, even if it is taken from one replica. A
   * compare-and-set promises less: under Paxos v2 it can succeed while a whole data centre is cut
   * off. Blocks.
   */
  Layout confirm();
}
