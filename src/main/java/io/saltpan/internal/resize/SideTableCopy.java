package io.saltpan.internal.resize;

import io.saltpan.internal.job.CopySource;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.write.Write;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A side table's part in a resize. It has the partitions of the user's table, and moves with them.
 */
public interface SideTableCopy {

  /** A copy for a new range, with whatever has to be written beside it. */
  Write accompanyCopy(Write copy);

  /** Its rows that may hold the mark of a delete. */
  CopySource marks();

  /** The deletes that such rows stand for, with their own timestamps. */
  CompletableFuture<List<Write>> deletes(List<PartitionRows> marks, TableSchema schema, Call call);
}
