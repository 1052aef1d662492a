package io.saltpan.internal.write;

import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A table of Saltpan's own that has the partitions of a user's, and is written together with it.
 */
public interface SideTable {

  /** Finds the side table of a table whose layout has a ranking. */
  interface Finder {
    SideTable of(Table table, Layout layout);
  }

  /** Some writes to the user's table, each with a timestamp, and with what goes beside them. */
  CompletableFuture<List<Write>> accompany(List<Write> writes, Layout layout, Call call);
}
