package io.saltpan.internal.score;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.AddCombiner;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.LateWrites;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/**
 * What an add does when its generation is replaced, in cases that random schedules seldom reach.
 */
class MemberAddsTest {
  private static final TableName TABLE = new TableName("shop", "players");
  private static final MemberId MEMBER = ScoreCluster.member(0);
  private static final long BEGAN = 1_800_000_000_000_000L;
  private static final long SECOND = 1_000_000;

  /** A generation from zero that another writer has begun, and that has no sum yet. */
  private static final Generation NEXT =
      new Generation(BEGAN - 2, BEGAN - 1, 0, Slot.NEVER, BEGAN - 1, false);

  @Test
  void anAddThatAGenerationWithoutASumReplacesWritesThatSumBeforeItEnds() {
    MemberAdds adds = begin(new StoredScore(BigInteger.TEN, BEGAN - SECOND, Slot.NEVER, 0));

    assertThat(slotAfterBeingReplaced(adds, BEGAN).total()).isZero();
  }

  @Test
  void aFirstAddMovesToTheNextGenerationUnlessItsOwnHasExpired() {
    StoredScore none = new StoredScore(null, Long.MIN_VALUE, Slot.NEVER, 0);

    assertThat(slotAfterBeingReplaced(begin(none), BEGAN).total()).isEqualTo(5);
    assertThat(slotAfterBeingReplaced(begin(none), BEGAN + 2 * SECOND).total()).isZero();
  }

  @Test
  void aHiddenSumIsNotRaisedAboveAPutThatTheLastReadMayHaveMissed() {
    StoredScore none = new StoredScore(null, Long.MIN_VALUE, Slot.NEVER, 0);
    MemberAdds adds = begin(none);
    long readAt = BEGAN;
    MemberAdds.Next next;
    do {
      readAt += 500;
      MemberView hidden = new MemberView(none, MemberSlots.of(List.of(ownSlot(adds))), null);
      next = adds.afterSum(hidden, Long.MIN_VALUE, true, readAt, readAt);

      assertThat(MemberSlots.of(List.of(ownSlot(adds))).timestamp())
          .isLessThanOrEqualTo(readAt - LateWrites.TOO_QUICK_TO_BE_OVERTAKEN + 1);
    } while (next == MemberAdds.Next.WRITE_SLOT);

    assertThat(ownSlot(adds).generation().origin()).isGreaterThan(BEGAN);
  }

  @Test
  void anEventWaitsForAGenerationToBeShownUnlessItNeverWould() {
    assertThat(eventWaitsFor(1)).isTrue();
    assertThat(eventWaitsFor(0)).isFalse();
    assertThat(eventWaitsFor(Long.MAX_VALUE, 1)).isFalse();
  }

  @Test
  void anEventStaysWhereAnotherConsumerTookItUpThoughThatOneHasGoneOn() {
    assertThat(eventMovesAfterSeeing(false)).isTrue();
    assertThat(eventMovesAfterSeeing(true)).isFalse();
  }

  @Test
  void aRepeatRecordsThePutThatEndedItsGenerationBeforeThatWasShown() {
    StoredScore put = new StoredScore(BigInteger.TEN, BEGAN + 2 * SECOND, Slot.NEVER, 0);
    MemberSlots slots = MemberSlots.of(List.of(uncopiedEvent()));

    MemberAdds repeat = begin(event(), new MemberView(put, slots, null));

    assertThat(ownSlot(repeat).generation().born()).isEqualTo(put.timestamp());
    assertThat(ownSlot(repeat).events()).isEmpty();
  }

  @Test
  void aGenerationsFirstSumHasTheEventsOfAConsumerThatFailed() {
    StoredScore none = new StoredScore(null, Long.MIN_VALUE, Slot.NEVER, 0);
    Add settling =
        new Add(MEMBER.slotOf(""), List.of(), 0, Slot.NO_POSITION, null, new CompletableFuture<>());
    MemberAdds adds =
        begin(settling, new MemberView(none, MemberSlots.of(List.of(uncopiedEvent())), null));

    assertThat(
            adds.afterSlots(MemberSlots.of(List.of(uncopiedEvent(), ownSlot(adds))), null, BEGAN))
        .isEqualTo(MemberAdds.Next.WRITE_SLOT);
    assertThat(MemberSlots.of(List.of(ownSlot(adds))).sum()).isEqualTo(5);
  }

  /** A {@code deleteAll} that fails after it was recorded leaves the score. */
  @Test
  void aVacantGenerationIsSettledThoughAnEarlierScoreIsLeft() {
    StoredScore earlier = new StoredScore(BigInteger.TEN, BEGAN - SECOND + 1, Slot.NEVER, 0);
    MemberSlots vacant = MemberSlots.of(List.of(new ScoreSlot("other", NEXT, 1, 0, 0, Map.of())));

    assertThat(new MemberView(earlier, vacant, null).isSettled(BEGAN)).isTrue();
  }

  private static Add event() {
    return new Add(MEMBER.slotOf("sales"), List.of(), 5, 1, null, new CompletableFuture<>());
  }

  private static ScoreSlot uncopiedEvent() {
    return ScoreSlot.ofSource(Slot.ofSource("sales"), NEXT, EventRange.NONE.plus(event()));
  }

  private static boolean eventMovesAfterSeeing(boolean takenUp) {
    StoredScore none = new StoredScore(null, Long.MIN_VALUE, Slot.NEVER, 0);
    Add event = event();
    MemberAdds adds = begin(event, new MemberView(none, MemberSlots.NONE, null));
    Generation shown = ownSlot(adds).generation().asShown();
    Map<String, EventRange> copy =
        takenUp ? Map.of(Slot.ofSource("sales"), EventRange.NONE.plus(event)) : Map.of();
    adds.afterSlots(
        MemberSlots.of(List.of(ownSlot(adds), new ScoreSlot("other", shown, 1, 1, 0, copy))),
        null,
        BEGAN);

    return !slotAfterBeingReplaced(adds, BEGAN).events().isEmpty();
  }

  private static boolean eventWaitsFor(long... totals) {
    List<ScoreSlot> others =
        Arrays.stream(totals)
            .mapToObj(total -> new ScoreSlot("of " + total, NEXT, 1, total, 0, Map.of()))
            .toList();
    StoredScore none = new StoredScore(null, Long.MIN_VALUE, Slot.NEVER, 0);
    Add event = new Add(MEMBER.slotOf("sales"), List.of(), -5, 1, null, new CompletableFuture<>());
    return begin(event, new MemberView(none, MemberSlots.of(others), null)).waits();
  }

  /** An add of five, which would give a new member a TTL of one second. */
  private static MemberAdds begin(StoredScore score) {
    return begin(
        new Add(
            MEMBER.slotOf(null), List.of(), 5, Slot.NO_POSITION, null, new CompletableFuture<>()),
        new MemberView(score, MemberSlots.NONE, null));
  }

  private static MemberAdds begin(Add add, MemberView view) {
    ScoreRules rules =
        new ScoreRules(
            TABLE,
            new Column("score", DataTypes.BIGINT, "bigint", false),
            new AddCombiner(TABLE, Clocks.SYSTEM, each -> "one key"),
            new AtomicLong());
    MemberAdds adds = new MemberAdds(MEMBER, rules, BEGAN);
    adds.adds.add(add);
    WriterLease.Turn turn = new WriterLease.Turn("own", UUID.randomUUID(), BEGAN);
    assertThat(adds.begin(view, turn, each -> 1)).isTrue();
    return adds;
  }

  private static ScoreSlot slotAfterBeingReplaced(MemberAdds adds, long now) {
    ScoreSlot others = new ScoreSlot("other", NEXT, 1, 1, 0, Map.of());
    MemberSlots slots = MemberSlots.of(List.of(ownSlot(adds), others));

    assertThat(adds.afterSlots(slots, null, now)).isEqualTo(MemberAdds.Next.WRITE_SLOT);
    assertThat(ownSlot(adds).generation()).isEqualTo(NEXT);
    return ownSlot(adds);
  }

  private static ScoreSlot ownSlot(MemberAdds adds) {
    List<ScoreStore.SlotWrite> writes = new ArrayList<>();
    adds.addSlotWrites(BEGAN, writes);
    return writes.get(0).slot();
  }
}
