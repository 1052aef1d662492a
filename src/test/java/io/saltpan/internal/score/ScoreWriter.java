package io.saltpan.internal.score;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.CallOptions;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.AddCombiner;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.score.ScoreCluster.Mark;
import io.saltpan.internal.score.ScoreCluster.Safeguard;
import io.saltpan.internal.score.ScoreReplicas.Cell;
import io.saltpan.internal.score.ScoreReplicas.Place;
import io.saltpan.testing.SimulatedProcess;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongToIntFunction;
import java.util.function.Supplier;

/** One process that runs the real code of adds, over a simulated {@link ScoreStore}. */
final class ScoreWriter extends SimulatedProcess implements Add.SharedCalls {
  private static final Column SCORE = new Column("score", DataTypes.BIGINT, "bigint", false);

  final int home;
  private final ScoreCluster cluster;
  private final LongToIntFunction ttlAt;
  private final AddCombiner combiner;
  private final AtomicLong failedWrites = new AtomicLong();

  /** {@code ttlAt} gives the TTL of a member that is begun at a time. */
  ScoreWriter(ScoreCluster cluster, int home, LongToIntFunction ttlAt) {
    super(cluster.network, "dc" + home, cluster.claims.get(home), SKEW);
    this.home = home;
    this.cluster = cluster;
    this.ttlAt = ttlAt;
    this.combiner = new AddCombiner(TABLE, this, add -> "one key");
  }

  CompletableFuture<Void> add(MemberId member, String source, long position, long amount) {
    Add add =
        new Add(
            member.slotOf(source), List.of(), amount, position, this, new CompletableFuture<>());
    step(() -> combiner.submit(add));
    return add.outcome();
  }

  /** Does what a {@link SettlingPass} does, for the marks of all writers. */
  void settle() {
    List<Mark> marks = List.copyOf(cluster.marks);
    List<MemberId> members = marks.stream().map(mark -> mark.member).distinct().toList();
    long now = micros();
    var unused =
        MemberView.read(members, new Store(true), now)
            .thenCompose(
                views ->
                    each(
                        members,
                        member ->
                            views.get(members.indexOf(member)).isSettled(now)
                                ? Futures.done()
                                : add(member, "", Slot.NO_POSITION, 0)))
            .thenRun(() -> cluster.marks.removeAll(marks));
  }

  @Override
  public CallOptions options() {
    return CallOptions.none();
  }

  @Override
  public CompletableFuture<Void> store(List<Add> adds) {
    ScoreRules rules = new ScoreRules(TABLE, SCORE, combiner, failedWrites);
    return new ScoreUpdate(adds, 0, rules, new Store(false)).run();
  }

  private static <T, R> CompletableFuture<List<R>> each(
      List<T> items, Function<T, CompletableFuture<R>> work) {
    List<CompletableFuture<R>> all = items.stream().map(work).toList();
    return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
        .thenApply(unused -> all.stream().map(CompletableFuture::join).toList());
  }

  private <T> CompletableFuture<T> request(Supplier<CompletableFuture<T>> attempt) {
    return coordinated(attempt)
        .exceptionallyCompose(
            lost ->
                network.random.nextInt(4) > 0
                    ? coordinated(attempt)
                    : CompletableFuture.failedFuture(lost));
  }

  /** A slow coordinator holds a request back from all replicas, at times until it has timed out. */
  private <T> CompletableFuture<T> coordinated(Supplier<CompletableFuture<T>> attempt) {
    if (network.isHealed() || network.random.nextInt(100) >= cluster.slowPercent) {
      return received(attempt.get());
    }
    CompletableFuture<T> reply = network.reply();
    network.within(
        600_000,
        1,
        () -> Futures.onEnd(attempt.get(), (value, error) -> Futures.settle(reply, value, error)));
    return received(reply);
  }

  private boolean lacks(Safeguard safeguard) {
    return cluster.without == safeguard;
  }

  private final class Store implements ScoreStore {
    private final boolean settling;
    private final Map<MemberId, Map<String, Cell>> known = new HashMap<>();
    private long began = network.now;
    private boolean wroteSlots;

    Store(boolean settling) {
      this.settling = settling;
    }

    private CompletableFuture<Map<String, Cell>> read(
        MemberId member, Place place, boolean everywhere) {
      return request(() -> cluster.of(member).read(place, home, everywhere || settling));
    }

    private CompletableFuture<Void> write(MemberId member, List<Cell> cells) {
      return request(() -> cluster.of(member).write(home, cells, dataCentre -> {}));
    }

    @Override
    public CompletableFuture<List<StoredScore>> readScores(
        List<MemberId> members, boolean everywhere) {
      return each(
          members,
          member ->
              readScore(member, everywhere && !lacks(Safeguard.CONFIRMING_SCORES_EVERYWHERE)));
    }

    /** No tombstone is purged here, so the side table would have what the score's place has. */
    @Override
    public CompletableFuture<List<Long>> readRankedAt(List<MemberId> members) {
      return each(
          members,
          member ->
              read(member, Place.SCORE, false)
                  .thenApply(
                      cells -> {
                        Cell cell = cells.get("");
                        return cell == null || cell.scoreAt(network.now) == null
                            ? Long.MIN_VALUE
                            : cell.timestamp();
                      }));
    }

    private CompletableFuture<StoredScore> readScore(MemberId member, boolean everywhere) {
      long fence = cluster.fence;
      return read(member, Place.SCORE, everywhere)
          .thenCompose(
              cells -> {
                Cell cell = cells.get("");
                Long score = cell == null ? null : cell.scoreAt(network.now);
                if (score != null) {
                  return completedFuture(
                      new StoredScore(
                          BigInteger.valueOf(score), cell.timestamp(), cell.expires(), fence));
                }
                return each(
                        lacks(Safeguard.RECORDS_OF_DELETES)
                            ? List.<Place>of()
                            : List.of(Place.MEMBER_DELETE, Place.KEY_DELETE),
                        place -> read(member, place, everywhere))
                    .thenApply(
                        records ->
                            new StoredScore(
                                null,
                                records.stream()
                                    .flatMap(found -> found.values().stream())
                                    .mapToLong(Cell::timestamp)
                                    .filter(timestamp -> timestamp > cluster.recordsExpiredUpTo)
                                    .max()
                                    .orElse(Long.MIN_VALUE),
                                Slot.NEVER,
                                fence));
              });
    }

    @Override
    public CompletableFuture<List<MemberSlots>> readSlots(
        List<MemberId> members, boolean everywhere) {
      boolean skipped = wroteSlots && lacks(Safeguard.READING_SLOTS_AGAIN);
      return each(
          members,
          member ->
              (skipped
                      ? completedFuture(known.get(member))
                      : read(
                          member,
                          Place.SLOTS,
                          everywhere && !lacks(Safeguard.CONFIRMING_SLOTS_EVERYWHERE)))
                  .thenApply(
                      cells -> {
                        known.put(member, new HashMap<>(cells));
                        List<ScoreSlot> slots =
                            cells.values().stream()
                                .map(cell -> ScoreSlot.decode(cell.name(), cell.value()))
                                .toList();

                        return MemberSlots.of(slots);
                      }));
    }

    @Override
    public CompletableFuture<Void> writeSlots(List<SlotWrite> slots) {
      wroteSlots = true;
      Map<MemberId, List<Cell>> batches = new LinkedHashMap<>();
      for (SlotWrite write : slots) {
        ScoreSlot slot = write.slot().in(stored(write.slot().generation()));
        long timestamp =
            lacks(Safeguard.POSITIONS_AS_TIMESTAMPS) ? slots.get(0).timestamp() : write.timestamp();
        Cell cell = new Cell(Place.SLOTS, slot.name(), timestamp, slot.encode(), Slot.NEVER);
        known.get(write.member()).put(cell.name(), cell);

        batches.computeIfAbsent(write.member(), unused -> new ArrayList<>()).add(cell);
      }
      return each(List.copyOf(batches.keySet()), member -> write(member, batches.get(member)))
          .thenAccept(unused -> {});
    }

    private Generation stored(Generation generation) {
      return new Generation(
          generation.born(),
          generation.joined(),
          generation.base(),
          generation.expires(),
          generation.origin(),
          generation.shown() && !lacks(Safeguard.NOTING_THAT_IT_WAS_SHOWN));
    }

    @Override
    public CompletableFuture<Boolean> writeSums(List<SumWrite> sums) {
      if (sums.stream().anyMatch(sum -> sum.timestamp() <= cluster.fence)) {
        return completedFuture(false);
      }
      return each(
              sums,
              sum ->
                  write(
                      sum.member(),
                      List.of(
                          Cell.score(
                              lacks(Safeguard.COUNTED_TIMESTAMPS) ? micros() | 1 : sum.timestamp(),
                              sum.sum(),
                              sum.expires()))))
          .thenApply(unused -> true);
    }

    @Override
    public CompletableFuture<Void> markUnsettled(List<MemberId> members, WriterLease.Turn turn) {
      return request(
          () -> {
            CompletableFuture<Void> reply = network.reply();
            network.send(
                () -> {
                  if (!lacks(Safeguard.SETTLING)) {
                    members.forEach(member -> cluster.marks.add(new Mark(member)));
                  }
                  reply.complete(null);
                });
            return reply;
          });
    }

    @Override
    public CompletableFuture<WriterLease.Turn> nextTurn(WriterLease.Turn first) {
      if (first == null) {
        began = network.now;
      } else if (lacks(Safeguard.LEASE_CHECK)) {
        return completedFuture(
            new WriterLease.Turn(
                first.slot(), first.owner(), Math.max(first.timestamp() + 1, micros())));
      }
      return received(first == null ? lease.nextTurn() : lease.turnAfter(first));
    }

    @Override
    public int ttlOf(Add add) {
      return ttlAt.applyAsInt(began);
    }

    @Override
    public long now() {
      return micros();
    }
  }
}
