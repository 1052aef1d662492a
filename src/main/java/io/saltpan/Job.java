package io.saltpan;

import java.util.function.Consumer;

/**
 * Long work on a live table: a resize, a copy or a rebuild. A job is immutable, and does nothing
 * until it is run. It waits for replicas that are down. If it is interrupted or its process dies,
 * running it again on any instance goes on from where it stopped.
 */
public interface Job {

  /** Limits the rate, which is 100,000 rows per second by default. */
  Job rowsPerSecond(int rows);

  /** Reports after each step, on the thread that runs the job. */
  Job onProgress(Consumer<Progress> listener);

  /**
   * Declares that rows with no value outside their key never expire. CQL does not show the TTL of
   * such a row, so a copy refuses one that may have been given a TTL that it cannot work out.
   */
  Job assumeNoTtls();

  /** Does the work on the calling thread, and returns when it is complete. */
  void run();

  /**
   * How far a job is.
   *
   * @param phase {@code copying} or {@code scanning}, or for a resize also {@code announced},
   *     {@code switched}, {@code retiring} or {@code cancelled}; and {@code done} in the last
   *     report
   * @param rows how many rows have been copied
   * @param stalled whether the last step failed, and the job is waiting for the cluster
   */
  record Progress(String phase, long rows, boolean stalled) {}
}
