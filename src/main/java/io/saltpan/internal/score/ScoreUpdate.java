package io.saltpan.internal.score;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.schema.KeyStructure;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Stores some adds to the members of one key, and writes the members' new scores.
 *
 * <p>As a counter does, a member has a <em>slot</em> for each writer, with the total of its adds
 * and a copy of its sources': see {@link MemberEvents}. A score is the last put plus those totals,
 * and is written to the user's table as an ordinary update. All members take each step together, so
 * that they share its requests:
 *
 * <ol>
 *   <li>Read the score and the slots. If the member was put, deleted or has expired since the slots
 *       were written, begin a new {@link Generation}, in which they do not count: see {@link
 *       MemberView}.
 *   <li>Write the own slot and the sources' with the adds in them. If an earlier write of the own
 *       slot may have failed, write it twice: see {@link MemberAdds#outnumber}.
 *   <li>Read the slots again, and mark the member as unsettled. A read is no snapshot, since
 *       replicas answer at different times. So repeat it until it shows nothing new: of any two
 *       sums, one then has all that the other has.
 *   <li>Write their sum, with a timestamp that grows with every slot write that it includes. So the
 *       most complete sum wins, in whatever order the sums arrive.
 *   <li>If the member had no score, check that nothing from before the adds hides the sum, in the
 *       user's table or the side table, and note in the slot that it was shown. From then on, a
 *       missing score means a delete.
 * </ol>
 *
 * <p>Events do not join a generation that is not yet shown. Their update takes these steps for it
 * without them, and then starts again: see {@link MemberAdds#waits}.
 *
 * <p>A sum's timestamp is not the present time. It counts up from that of the generation's put, by
 * two microseconds for each slot write, so a later put or delete beats it without knowing of it.
 * One loses only if the sums pass its timestamp before it arrives, and its writer then makes it
 * again: see {@link LateWriteCheck}.
 *
 * <p>A writer can crash after step 2, and two data centres can miss each other's slots in step 3.
 * The {@link ScoreSettler} mends both.
 */
public final class ScoreUpdate {
  private final int keyColumns;
  private final ScoreRules rules;
  private final ScoreStore store;
  private final List<MemberAdds> members;

  /** Taken before any read, so that a delete which the reads miss has a later timestamp. */
  private final long began;

  private WriterLease.@Nullable Turn first;

  /** The members whose own slot is to be written, and then summed. */
  private List<MemberAdds> unwritten = new ArrayList<>();

  /** Those that need only a last write of their own slot. */
  private final List<MemberAdds> finishing = new ArrayList<>();

  /** {@code adds} have their slots from {@link MemberId#slotOf}, and are in order of position. */
  public ScoreUpdate(List<Add> adds, int keyColumns, ScoreRules rules, ScoreStore store) {
    long now = store.now();
    Map<MemberId, MemberAdds> byMember = new LinkedHashMap<>();
    for (Add add : adds) {
      byMember
          .computeIfAbsent(MemberId.of(add, keyColumns), id -> new MemberAdds(id, rules, now))
          .adds
          .add(add);
    }
    this.keyColumns = keyColumns;
    this.rules = rules;
    this.store = store;
    this.members = List.copyOf(byMember.values());
    this.began = now;
  }

  /** Fails the adds that it refuses. The result is the outcome of all the others. */
  public CompletableFuture<Void> run() {
    return store
        .nextTurn(null)
        .thenCompose(
            turn -> {
              first = turn;
              return readViews().thenCompose(views -> begin(views, turn));
            })
        .thenCompose(unused -> Futures.repeat(this::writeAgain))
        .thenCompose(unused -> runWaitingAdds());
  }

  private CompletableFuture<Void> runWaitingAdds() {
    List<Add> left =
        rules
            .combiner()
            .stillAwaited(
                members.stream()
                    .filter(MemberAdds::waits)
                    .flatMap(member -> member.adds.stream())
                    .toList());
    return left.isEmpty() ? Futures.done() : new ScoreUpdate(left, keyColumns, rules, store).run();
  }

  /** Reads slots once more, after their scores, and starts again if a source has moved on. */
  private CompletableFuture<List<MemberView>> readViews() {
    return MemberView.read(idsOf(members), store, began)
        .thenCompose(
            views -> {
              List<Integer> some =
                  IntStream.range(0, views.size())
                      .filter(i -> members.get(i).mayMissRepeats(views.get(i)))
                      .boxed()
                      .toList();
              return store
                  .readSlots(some.stream().map(i -> members.get(i).member).toList(), false)
                  .thenCompose(
                      again ->
                          IntStream.range(0, some.size())
                                  .anyMatch(
                                      i ->
                                          members
                                              .get(some.get(i))
                                              .events
                                              .missedRepeats(
                                                  views.get(some.get(i)).slots(), again.get(i)))
                              ? readViews()
                              : CompletableFuture.completedFuture(views));
            });
  }

  private CompletableFuture<Void> begin(List<MemberView> views, WriterLease.Turn turn) {
    List<MemberAdds> changed = new ArrayList<>();
    for (int i = 0; i < views.size(); i++) {
      if (members.get(i).begin(views.get(i), turn, store::ttlOf)) {
        changed.add(members.get(i));
      }
    }
    if (changed.isEmpty()) {
      return Futures.done();
    }
    return write(changed, changed, turn);
  }

  /** Writes the slots of some members, checks the lease, and writes the sums of {@code summed}. */
  private CompletableFuture<Void> write(
      List<MemberAdds> some, List<MemberAdds> summed, WriterLease.Turn turn) {
    return writeSlots(some, turn)
        .thenCompose(unused -> copyFirstEvents(some))
        .thenCompose(unused -> store.nextTurn(turn))
        .thenCompose(
            next -> {
              List<MemberAdds> again = new ArrayList<>();
              for (MemberAdds member : summed) {
                if (member.outnumber()) {
                  again.add(member);
                }
              }
              return again.isEmpty() ? writeSums(summed, next) : write(again, summed, next);
            });
  }

  /**
   * Reads the members whose sources have just begun to count. Their copies then share the second
   * write of step 2, where they would otherwise need a round of their own after the others' sums.
   */
  private CompletableFuture<Void> copyFirstEvents(List<MemberAdds> written) {
    List<MemberAdds> some =
        written.stream().filter(member -> member.events.needsFirstRead()).toList();
    return store
        .readSlots(idsOf(some), false)
        .thenAccept(
            slots -> {
              for (int i = 0; i < some.size(); i++) {
                some.get(i).copyEvents(slots.get(i));
              }
            });
  }

  /**
   * Checks the lease, writes the slots that have changed again, and says whether there were any.
   */
  private CompletableFuture<Boolean> writeAgain() {
    List<MemberAdds> summed = unwritten;
    List<MemberAdds> all = KeyStructure.concat(summed, finishing);
    unwritten = new ArrayList<>();
    finishing.clear();
    return store
        .nextTurn(requireNonNull(first))
        .thenCompose(
            turn ->
                all.isEmpty()
                    ? CompletableFuture.completedFuture(false)
                    : write(all, summed, turn).thenApply(unused -> true));
  }

  private CompletableFuture<Void> writeSlots(List<MemberAdds> some, WriterLease.Turn turn) {
    List<ScoreStore.SlotWrite> writes = new ArrayList<>(some.size());
    some.forEach(member -> member.addSlotWrites(turn.timestamp(), writes));
    return Futures.andFinally(
        store.writeSlots(writes),
        (unused, error) -> {
          if (error == null) {
            some.forEach(MemberAdds::slotsStored);
          } else {
            rules.failedWrites().incrementAndGet();
          }
        });
  }

  /** A sum may hide another data centre's, so none is written before its member is marked. */
  private CompletableFuture<Void> writeSums(List<MemberAdds> some, WriterLease.Turn turn) {
    if (some.isEmpty()) {
      return Futures.done();
    }
    List<ScoreStore.SumWrite> sums = new ArrayList<>(some.size());
    List<MemberAdds> open = new ArrayList<>(some.size());
    List<MemberAdds> unsteady = new ArrayList<>(some);
    return store
        .readSlots(idsOf(some), false)
        .thenAcceptBoth(
            store.markUnsettled(idsOf(some), turn),
            (slots, marked) -> take(unsteady, slots, List.of(), sums, open))
        .thenCompose(unused -> Futures.repeat(() -> readAgain(unsteady, sums, open)))
        .thenCompose(unused -> store.writeSums(sums))
        .thenCompose(written -> readBack(open, written));
  }

  /** Reads the members whose slots were not steady, and says whether there were any. */
  private CompletableFuture<Boolean> readAgain(
      List<MemberAdds> unsteady, List<ScoreStore.SumWrite> sums, List<MemberAdds> open) {
    if (unsteady.isEmpty()) {
      return CompletableFuture.completedFuture(false);
    }
    List<MemberId> ids = idsOf(unsteady);
    return store
        .readSlots(ids, false)
        .thenAcceptBoth(
            store.readScores(ids, false),
            (slots, scores) -> take(unsteady, slots, scores, sums, open))
        .thenApply(unused -> true);
  }

  /**
   * Gives the {@code unsteady} members what was read for them, and leaves those that still are.
   *
   * @param scores empty if they were not read
   * @param open gets the members that may need to be read back
   */
  private void take(
      List<MemberAdds> unsteady,
      List<MemberSlots> slots,
      List<StoredScore> scores,
      List<ScoreStore.SumWrite> sums,
      List<MemberAdds> open) {
    long now = store.now();
    List<MemberAdds> read = List.copyOf(unsteady);
    unsteady.clear();
    for (int i = 0; i < read.size(); i++) {
      MemberAdds member = read.get(i);
      MemberAdds.Next next =
          member.afterSlots(slots.get(i), scores.isEmpty() ? null : scores.get(i), now);
      switch (next) {
        case READ_AGAIN -> unsteady.add(member);
        case READ_BACK -> open.add(member);
        case WRITE_SUM -> {
          sums.add(member.sum());
          open.add(member);
        }
        default -> queue(member, next);
      }
    }
  }

  /** Reads the members that had no score, or all if a resize refused some sums. */
  private CompletableFuture<Void> readBack(List<MemberAdds> open, boolean written) {
    List<MemberAdds> some =
        written ? open.stream().filter(MemberAdds::needsReadBack).toList() : open;
    List<MemberId> ids = idsOf(some);
    long readAt = store.now();
    CompletableFuture<List<Long>> ranked = store.readRankedAt(ids);
    return MemberView.readBack(ids, store, began)
        // What hides a sum in the side table may be a put that came just after the score was read.
        .thenCompose(
            views ->
                ranked.thenCompose(
                    rankedAt ->
                        anyHidden(views, rankedAt)
                            ? MemberView.readBack(ids, store, began)
                            : CompletableFuture.completedFuture(views)))
        .thenAcceptBoth(
            ranked,
            (views, rankedAt) -> {
              long now = store.now();
              for (int i = 0; i < views.size(); i++) {
                queue(
                    some.get(i),
                    some.get(i).afterSum(views.get(i), rankedAt.get(i), written, readAt, now));
              }
            });
  }

  private static boolean anyHidden(List<MemberView> views, List<Long> rankedAt) {
    return IntStream.range(0, views.size())
        .anyMatch(
            i ->
                views.get(i).score().value() != null
                    && views.get(i).isHiddenInSideTable(rankedAt.get(i)));
  }

  private void queue(MemberAdds member, MemberAdds.Next next) {
    if (next == MemberAdds.Next.WRITE_SLOT) {
      unwritten.add(member);
    } else if (next == MemberAdds.Next.FINISH) {
      finishing.add(member);
    }
  }

  private static List<MemberId> idsOf(List<MemberAdds> some) {
    return some.stream().map(each -> each.member).toList();
  }
}
