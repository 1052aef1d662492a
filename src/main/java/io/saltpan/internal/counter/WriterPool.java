package io.saltpan.internal.counter;

import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Stores who holds each writer id of one table in one data centre. A simulation replaces it. */
public interface WriterPool {
  /**
   * The state of one id.
   *
   * @param owner null if nobody holds it
   * @param until in epoch microseconds: when the lease ends, and the greatest timestamp that any of
   *     its holders so far may have used
   */
  record Claim(@Nullable UUID owner, long until) {
    public static final Claim NONE = new Claim(null, 0);
  }

  String dataCentre();

  /** May be out of date. */
  CompletableFuture<Claim> read(int id);

  /**
   * Says that {@code owner} is about to claim a free id, and gives false if another instance has
   * said so since, or the id is no longer as {@code seen}. Several may be given true.
   */
  CompletableFuture<Boolean> bid(int id, Claim seen, UUID owner);

  /** Compares and sets, and gives false if the id was no longer as {@code expected}. */
  CompletableFuture<Boolean> replace(int id, Claim expected, Claim next);
}
