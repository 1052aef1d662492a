package io.saltpan.internal.write;

import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Adds the writes that keep a ranking's side table in step with the user's table. */
public interface SideTable {

  /** Finds the side table of a table whose layout has a ranking. */
  interface Finder {
    SideTable of(Table table, Layout layout);
  }

  /** Returns these writes, which all have timestamps, with their side table statements attached. */
  CompletableFuture<List<Write>> addSideWrites(List<Write> writes, Layout layout, Call call);
}
