package io.saltpan.internal.score;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.TableSlotStore;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.ranking.AddsTable;
import io.saltpan.internal.ranking.ScoreLookup;
import io.saltpan.internal.ranking.TableRanking;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.NodeState;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Lifetime;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WrittenColumns;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The {@link ScoreStore} on Cassandra. Sums are ordinary puts, so the side table and the cache
 * follow them.
 */
record TableScoreStore(ScoreAdder adder, TableRanking ranked, Call call) implements ScoreStore {

  private Table table() {
    return adder.table;
  }

  @Override
  public CompletableFuture<List<StoredScore>> readScores(
      List<MemberId> members, boolean everywhere) {
    if (members.isEmpty()) {
      return completedFuture(List.of());
    }
    // A mask would pass for the score, and a changed default TTL must apply to new members.
    CompletableFuture<NodeState> checking = table().catalog().schema().check();
    List<List<ByteBuffer>> primaryKeys = members.stream().map(MemberId::primaryKey).toList();
    return read(
            everywhere,
            part ->
                RowSource.underLease(
                    table(),
                    part,
                    layout -> {
                      long second = table().catalog().clocks().micros() / 1_000_000;
                      return ranked
                          .scores()
                          .find(primaryKeys, layout, part)
                          .thenApply(cells -> scoresOf(members, cells, layout, second));
                    }))
        .thenCompose(
            scores ->
                call.awaitShared(checking, "the schema")
                    .thenApply(
                        unused -> {
                          refuseHiddenScore();
                          return scores;
                        }));
  }

  /**
   * {@code second} is from before the read, so that a sum does not outlive the columns that were
   * put with its base.
   */
  private List<StoredScore> scoresOf(
      List<MemberId> members, List<ScoreLookup.ScoreCell> cells, Layout layout, long second) {
    List<StoredScore> scores = new ArrayList<>(cells.size());
    for (int i = 0; i < cells.size(); i++) {
      ScoreLookup.ScoreCell cell = cells.get(i);
      ByteBuffer value = cell.value();
      scores.add(
          new StoredScore(
              value == null ? null : new BigInteger(RawBytes.toArray(value)),
              cell.timestamp(),
              cell.ttl() == 0 ? Slot.NEVER : 1000 * (second + cell.ttl()),
              refusedUpTo(members.get(i), layout)));
    }
    return scores;
  }

  private long refusedUpTo(MemberId member, Layout layout) {
    long gcGrace = TimeUnit.SECONDS.toMicros(table().currentSchema().gcGraceSeconds());
    return layout.refusedUpTo(member.key(), 0, table().catalog().clocks().micros(), gcGrace);
  }

  private void refuseHiddenScore() {
    SchemaSnapshot schema = table().catalog().schema().snapshot();
    if (schema.firstHidden(List.of(ranked.score())).isPresent()) {
      throw new SaltpanException(
          "%s: %s is masked for this role, so nothing can be added to it. %s"
              .formatted(table().name(), ranked.score(), schema.unmaskAdvice()));
    }
  }

  @Override
  public CompletableFuture<List<MemberSlots>> readSlots(
      List<MemberId> members, boolean everywhere) {
    if (members.isEmpty()) {
      return completedFuture(List.of());
    }
    Map<Partition, List<ByteBuffer>> hashes = new HashMap<>();
    for (MemberId member : members) {
      hashes.computeIfAbsent(partitionOf(member), unused -> new ArrayList<>()).add(member.hash());
    }
    return read(everywhere, part -> ranked.adds().readSlots(hashes, part))
        .thenApply(
            found ->
                members.stream()
                    .map(member -> slotsOf(found.getOrDefault(member.hash(), Map.of())))
                    .toList());
  }

  @Override
  public CompletableFuture<List<Long>> readRankedAt(List<MemberId> members) {
    List<List<ByteBuffer>> primaryKeys = members.stream().map(MemberId::primaryKey).toList();
    return members.isEmpty()
        ? completedFuture(List.of())
        : RowSource.underLease(
            table(), call, layout -> ranked.scores().rankedAt(primaryKeys, layout, call));
  }

  private Partition partitionOf(MemberId member) {
    return ranked.adds().partitionOf(member.key(), member.hash());
  }

  private MemberSlots slotsOf(Map<String, ByteBuffer> cells) {
    List<ScoreSlot> slots = new ArrayList<>(cells.size());
    cells.forEach(
        (name, cell) -> {
          ScoreSlot slot = ScoreSlot.decode(name, cell);
          if (slot == null) {
            throw new SaltpanException(
                "%s: a member's row in %s was changed by another client. Delete that row."
                    .formatted(table().name(), RankingDefinition.addsTableOf(table().name())));
          }
          slots.add(slot);
        });
    return MemberSlots.of(slots);
  }

  private <T> CompletableFuture<T> read(
      boolean everywhere, Function<Call, CompletableFuture<T>> work) {
    ConsistencyLevel level =
        everywhere ? levelOfAllDataCentres(call.session()) : ConsistencyLevel.LOCAL_QUORUM;
    if (level.equals(ConsistencyLevel.LOCAL_QUORUM)) {
      return work.apply(call);
    }
    return call.atHigherLevel(level, work)
        .exceptionally(
            wrapped -> {
              Throwable error = Futures.unwrap(wrapped);
              throw new SaltpanException(
                  "%s: a member's score differs from its adds, and only a quorum in every data centre can tell why (%s) Try again when they are up, or put the member."
                      .formatted(table().name(), error.getMessage()),
                  error.getCause(),
                  call.mayHaveWritten());
            });
  }

  /** The level at which a read sees what a quorum of any data centre has. */
  static ConsistencyLevel levelOfAllDataCentres(CqlSession session) {
    return session.getMetadata().getNodes().values().stream()
                .map(Node::getDatacenter)
                .distinct()
                .count()
            > 1
        ? ConsistencyLevel.EACH_QUORUM
        : ConsistencyLevel.LOCAL_QUORUM;
  }

  @Override
  public CompletableFuture<Void> writeSlots(List<SlotWrite> slots) {
    if (!call.mayHaveWritten()) {
      adder.requireAwaitedTable();
    }
    Map<Partition, List<LazyStatement.WithValues>> batches = new HashMap<>();
    for (SlotWrite write : slots) {
      Partition partition = partitionOf(write.member());
      ScoreSlot slot = write.slot();
      int ttl =
          write.neededUntil() == Slot.NEVER
              ? 0
              : Lifetime.longer(
                  secondsUntil(write.neededUntil()), TableSlotStore.POSITION_KEPT.toSeconds());
      batches
          .computeIfAbsent(partition, unused -> new ArrayList<>())
          .add(
              ranked
                  .adds()
                  .putSlot(
                      partition,
                      write.member().hash(),
                      slot.name(),
                      slot.encode(),
                      ttl,
                      write.timestamp()));
    }
    return call.send(batches.values().stream().map(AddsTable::batch).toList())
        .thenAccept(answers -> {});
  }

  private int secondsUntil(long millis) {
    return Lifetime.seconds(
        Duration.ofMillis(Math.max(1, millis - table().catalog().clocks().micros() / 1000)));
  }

  @Override
  public CompletableFuture<Boolean> writeSums(List<SumWrite> sums) {
    WrittenColumns columns = new WrittenColumns(table(), List.of(ranked.score()));
    List<Write> writes = new ArrayList<>(sums.size());
    for (SumWrite sum : sums) {
      Change put =
          new Change.Put(
              Slice.of(sum.member().clustering()),
              columns,
              List.of(IntegerValues.encode(ranked.score().type(), sum.sum())),
              new Lifetime(
                  sum.expires() == Slot.NEVER ? 0 : secondsUntil(sum.expires()), Long.MAX_VALUE));
      writes.add(new Write(table(), sum.member().key(), 0, put).at(sum.timestamp()));
    }
    return adder
        .writer
        .write(writes, false, Write.NO_TIMESTAMP, call)
        .handle(
            (unused, error) -> {
              if (error != null
                  && sums.stream()
                      .noneMatch(
                          sum -> sum.timestamp() <= refusedUpTo(sum.member(), table().layout()))) {
                throw Futures.unchecked(Futures.unwrap(error));
              }
              return error == null;
            });
  }

  @Override
  public CompletableFuture<Void> markUnsettled(List<MemberId> members, WriterLease.Turn turn) {
    return adder.settler.mark(members, turn, ranked.adds(), call);
  }

  @Override
  public CompletableFuture<WriterLease.Turn> nextTurn(WriterLease.@Nullable Turn first) {
    WriterLease lease = adder.lease();
    return call.awaitShared(
        first == null ? lease.nextTurn() : lease.turnAfter(first), "a writer id");
  }

  @Override
  public int ttlOf(Add add) {
    return add.calls()
        .options()
        .ttl()
        .map(Lifetime::seconds)
        .orElse(table().currentSchema().defaultTtl());
  }

  @Override
  public long now() {
    return adder.writer.now(call);
  }
}
