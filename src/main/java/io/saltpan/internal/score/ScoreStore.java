package io.saltpan.internal.score;

import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.WriterLease;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes members' scores and slots for one call, at a quorum. A simulation replaces it.
 * Results are in the order of the members, and {@code everywhere} asks for a quorum in every data
 * centre.
 */
public interface ScoreStore {

  /**
   * A new version of a slot. Of two, the one with the greater timestamp is kept.
   *
   * @param neededUntil the expiry after which it may be forgotten, in epoch milliseconds
   */
  record SlotWrite(MemberId member, ScoreSlot slot, long timestamp, long neededUntil) {}

  /** A new score for a member, which leaves its other columns alone. */
  record SumWrite(MemberId member, long sum, long timestamp, long expires) {}

  CompletableFuture<List<StoredScore>> readScores(List<MemberId> members, boolean everywhere);

  CompletableFuture<List<MemberSlots>> readSlots(List<MemberId> members, boolean everywhere);

  /** The timestamp of each member's score in the side table, or the least long if it has none. */
  CompletableFuture<List<Long>> readRankedAt(List<MemberId> members);

  /** A replica gets all of one member's slots, or none. */
  CompletableFuture<Void> writeSlots(List<SlotWrite> slots);

  /** Gives false if a resize has come to refuse some of the timestamps. */
  CompletableFuture<Boolean> writeSums(List<SumWrite> sums);

  /** Stores that these members are to be checked: see {@link ScoreSettler}. */
  CompletableFuture<Void> markUnsettled(List<MemberId> members, WriterLease.Turn turn);

  /** The first turn of an update or, given that, a later one: see {@link WriterLease#turnAfter}. */
  CompletableFuture<WriterLease.Turn> nextTurn(WriterLease.@Nullable Turn first);

  /** The TTL of a member that an add begins, in seconds, or zero for none. */
  int ttlOf(Add add);

  /** The present time as a write timestamp. */
  long now();
}
