package io.saltpan.internal.autoresize;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.resize.Resizer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** What an {@link AutoResizer} asks of a table and its cluster, replaceable in a simulation. */
interface ResizableTable {
  /** The layout last seen. */
  Layout layout();

  /** The current period, or nothing for a table without periods. */
  OptionalLong currentPeriod();

  /** The period before which no row will be alive some time from now, if one is known. */
  OptionalLong firstLivePeriod(Layout layout, Duration after);

  boolean hasNodeDown();

  /** Why a change would be refused, if it would. Blocks. */
  Optional<String> refusalOf(ResizeRequest request, Layout layout);

  /** Those of some keys under whose rules no row lies. Blocks. */
  Set<Key> emptyAmong(List<Key> keys, Layout layout);

  /** Changes the stored layout, unless the function returns its argument. Blocks. */
  void update(UnaryOperator<Layout> change);

  /**
   * Runs a move in the background.
   *
   * @param onBegun runs once the move is in the stored layout
   * @return completes when it has ended
   */
  CompletableFuture<Void> move(Resizer.Goal goal, Runnable onBegun);
}
