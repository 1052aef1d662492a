package io.saltpan.internal.score;

import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.ranking.TableRanking;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.LateWrites;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WrittenColumns;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Finds the puts and deletes of one table that the sums of an earlier generation have overtaken:
 * see {@link LateWrites}. A generation's sums count up from its own put, so they can reach the
 * timestamp of a second write that follows it closely and is then delayed.
 */
record LateWriteCheck(ScoreAdder adder, Call call) {

  /** A member's writes, and the timestamp of the last one that replaced its score. */
  private record MemberWrites(MemberId member, List<Write> writes, long timestamp) {}

  CompletableFuture<LateWrites.Overtaken> among(List<Write> writes) {
    TableRanking ranked = adder.ranked();
    ScoreStore store = new TableScoreStore(adder, ranked, call);
    List<MemberWrites> all = byMember(writes, ranked);
    return store
        .readSlots(all.stream().map(MemberWrites::member).toList(), false)
        .exceptionally(error -> noneIfDropped(Futures.unwrap(error), all.size()))
        .thenCompose(
            slots -> {
              List<Integer> reached =
                  IntStream.range(0, all.size())
                      .filter(i -> hasReached(slots.get(i), all.get(i).timestamp()))
                      .boxed()
                      .toList();
              return store
                  .readScores(reached.stream().map(i -> all.get(i).member()).toList(), false)
                  .thenApply(
                      scores -> {
                        List<Write> again = new ArrayList<>();
                        long beaten = Long.MIN_VALUE;
                        for (int i = 0; i < reached.size(); i++) {
                          MemberWrites late = all.get(reached.get(i));
                          if (!wasWrittenAfter(scores.get(i), late.timestamp())) {
                            again.addAll(toRepeat(late.writes(), ranked));
                            beaten = Math.max(beaten, slots.get(reached.get(i)).timestamp());
                          }
                        }
                        return new LateWrites.Overtaken(again, beaten);
                      });
            });
  }

  /** A table of adds that was dropped has no slots. Any other failure leaves the outcome open. */
  private List<MemberSlots> noneIfDropped(Throwable error, int members) {
    if (ServerRefusal.isMissingTable(error)) {
      return Collections.nCopies(members, MemberSlots.NONE);
    } else if (error.getCause() instanceof DriverException cause && ServerRefusal.isDenial(cause)) {
      TableName table = adder.table.name();
      throw new SaltpanException(
          "%s: the write was sent, but cannot be checked against the adds that may have overtaken it: %s, and write it again."
              .formatted(
                  table, ServerRefusal.grant("SELECT", RankingDefinition.addsTableOf(table))),
          cause,
          true);
    }
    throw Futures.unchecked(error);
  }

  /**
   * What restores the effect of a member's writes. Sums replace only the score, and a put's other
   * columns may have been updated since.
   */
  private static List<Write> toRepeat(List<Write> writes, TableRanking ranked) {
    int last = writes.size() - 1;
    while (!ranked.replacesScore(writes.get(last))) {
      last--;
    }
    Write write = writes.get(last);
    if (write.change() instanceof Change.Put put) {
      Change scoreAlone =
          new Change.Put(
              put.rows(),
              new WrittenColumns(write.table(), List.of(ranked.score())),
              Collections.singletonList(put.valueOf(ranked.score().name())),
              put.lifetime());
      return List.of(write.with(scoreAlone).at(Write.NO_TIMESTAMP));
    }
    return writes.stream().skip(last).map(each -> each.at(Write.NO_TIMESTAMP)).toList();
  }

  private List<MemberWrites> byMember(List<Write> writes, TableRanking ranked) {
    Map<MemberId, List<Write>> members = new LinkedHashMap<>();
    for (Write write : writes) {
      MemberId member =
          adder.member(KeyStructure.concat(write.key().values(), write.rows().fixed()));
      members.computeIfAbsent(member, unused -> new ArrayList<>(1)).add(write);
    }
    List<MemberWrites> all = new ArrayList<>();
    members.forEach(
        (member, own) ->
            own.stream()
                .filter(ranked::replacesScore)
                .mapToLong(Write::ownTimestamp)
                .max()
                .ifPresent(timestamp -> all.add(new MemberWrites(member, own, timestamp))));
    return all;
  }

  /**
   * Whether an earlier generation's sums, or those still on their way, are at or above a timestamp.
   */
  private static boolean hasReached(MemberSlots slots, long timestamp) {
    Generation generation = slots.generation();
    return generation != null
        && generation.born() < timestamp
        && slots.timestamp() + MemberView.MARGIN >= timestamp;
  }

  /** Whether a later put or delete has replaced the score anyway. Sums have odd timestamps. */
  private static boolean wasWrittenAfter(StoredScore score, long timestamp) {
    return score.timestamp() > timestamp && (score.value() == null || (score.timestamp() & 1) == 0);
  }
}
