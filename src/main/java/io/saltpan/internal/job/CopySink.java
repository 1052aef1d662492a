package io.saltpan.internal.job;

import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.PartitionRows;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Writes the rows that a {@link Copier} reads. It may be given a row twice. */
public interface CopySink {
  /**
   * Runs on the job's own thread, after some rows were read and before they are written. It may
   * block. If it throws, the rows are not written.
   */
  default void check() {}

  /** Takes rows whose read was sent {@code elapsed} seconds ago. */
  CompletableFuture<Void> write(List<PartitionRows> pages, int elapsed, Call call);
}
