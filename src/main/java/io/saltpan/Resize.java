package io.saltpan;

import java.time.Instant;
import java.util.function.Consumer;

/**
 * A change of the number of buckets while the table is in use. A table has one at a time.
 *
 * <pre>{@code
 * logs.resize(64).forKey("ERROR").run();
 * }</pre>
 *
 * <p>What it cannot carry over faithfully, it refuses, and the old layout stays.
 */
public interface Resize extends Job {

  /**
   * Changes one key. Call it again for each further key, and all change in one move.
   *
   * <p>A key that gets the count of all others, and under whose own rule no row lies, loses that
   * rule.
   */
  Resize forKey(Object... key);

  /** Changes every key, also those that have a count of their own. */
  Resize allKeys();

  /** Changes the period that holds this time and all later ones. By default, the time is now. */
  Resize from(Instant time);

  /**
   * Changes only periods that no row can be in yet: those that begin after {@code maxAhead} and
   * about six leases. It copies nothing, and restricts no write.
   */
  Resize fromNextPeriod();

  /** Changes past periods too. */
  Resize allPeriods();

  /**
   * Declares that no other client computes this table's buckets. It is required for a table that
   * had rows before Saltpan first opened it, since such a client would not follow the resize.
   */
  Resize noOtherClients();

  @Override
  Resize rowsPerSecond(int rows);

  @Override
  Resize onProgress(Consumer<Progress> listener);

  @Override
  Resize assumeNoTtls();

  /**
   * Stops this resize, whichever instance runs it, and removes its copies. Its {@link #run} fails.
   *
   * @throws SaltpanException if reads have already switched, so that it can only be finished
   */
  void cancel();
}
