package io.saltpan.internal.resize;

import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.write.Write;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Gives a resize the side table's writes for each copied row, and a ranking's marked deletes. */
public interface SideTableCopy {

  /** Adds to a row's copy the side table's writes that go with it. */
  Write accompanyCopy(Write copy);

  /** The side table's rows that may hold the mark of a delete. */
  CopySource marks();

  /** The deletes that such rows stand for, with their own timestamps. */
  CompletableFuture<List<Write>> deletes(List<PartitionRows> marks, TableSchema schema, Call call);
}
