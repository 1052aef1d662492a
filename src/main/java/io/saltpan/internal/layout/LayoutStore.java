package io.saltpan.internal.layout;

import java.util.concurrent.CompletableFuture;

/** Where one table's layout is kept. Each method fails if the layout is gone. */
public interface LayoutStore {

  /** The layout as a quorum of this data centre has it: {@code known} itself, if it is that. */
  CompletableFuture<Layout> read(Layout known);

  /** The layout after every change that was decided, anywhere. Blocks. */
  Layout latest();

  /**
   * Compares and sets. Blocks.
   *
   * @return true once {@code next}, which may be {@code expected} again, has reached a quorum in
   *     every data centre; false if the layout was no longer {@code expected}
   */
  boolean publish(Layout expected, Layout next);
}
