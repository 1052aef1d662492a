package io.saltpan.internal.write;

import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Finds the puts and deletes of a ranking's members that arrived too late to take effect. Adds move
 * a score's timestamp on, and so can pass that of a write which is on its way.
 */
public interface LateWrites {
  /**
   * In this many microseconds, the adds of dozens of instances move a score's timestamp on by less
   * than the round trip that lies between two successive writes. So a write that is acknowledged
   * sooner is not checked.
   */
  long TOO_QUICK_TO_BE_OVERTAKEN = 5_000;

  /**
   * Some rows whose writes have to be made again.
   *
   * @param writes what is to be written again, in order, without timestamps
   * @param beaten the greatest timestamp that their scores had
   */
  record Overtaken(List<Write> writes, long beaten) {}

  /**
   * Checks writes that were acknowledged. All are to tables that take adds, and have timestamps.
   */
  CompletableFuture<Overtaken> among(List<Write> writes, Call call);
}
