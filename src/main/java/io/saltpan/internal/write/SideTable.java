package io.saltpan.internal.write;

import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Adds the writes that keep a ranking's side table in step with the user's table. */
public interface SideTable {

  /** Attaches their side table statements to writes of one table, which all have timestamps. */
  CompletableFuture<List<Write>> addSideWrites(List<Write> writes, Layout layout, Call call);
}
