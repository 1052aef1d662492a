package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Template;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.Unset;
import io.saltpan.internal.write.LastWins;
import io.saltpan.internal.write.Mutation;
import io.saltpan.internal.write.Writer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes puts and deletes, each together with its changes to the index. */
public final class Updates {
  private final Index index;
  private final States states;
  private final Headroom headroom;
  private final Writer writer;

  Updates(Index index, States states, Writer writer) {
    this.index = index;
    this.states = states;
    this.headroom = new Headroom(index.scale);
    this.writer = writer;
  }

  /**
   * Refuses a put without a score, and spells out its TTL: were the table's default raised, a
   * member would outlive its entry.
   */
  public Mutation.Put checked(Mutation.Put put) {
    if (!index.scale.isScore(index.scoreOf(put))) {
      throw put.table()
          .name()
          .refuse(
              "the score %s is null or NaN, which has no rank. Give it a number, or delete the member."
                  .formatted(index.score));
    }
    return new Mutation.Put(
        put.table(), put.key(), put.period(), put.rows(), put.values(), ttl(put));
  }

  /**
   * Writes deletes and {@linkplain #checked checked} puts under one timestamp, or such puts as
   * copies with timestamps of their own.
   */
  public CompletableFuture<Void> write(List<Mutation> changes, Call call) {
    // Taken before anything is awaited, so that calls win in the order in which they were made.
    long timestamp = writer.timestamp(call);
    List<Mutation> ordered =
        changes.stream().anyMatch(Mutation.Copy.class::isInstance)
            ? changes.stream()
                .sorted(Comparator.comparingLong(c -> c.timestamp(timestamp)))
                .toList()
            : LastWins.of(changes);
    List<Member> members = ordered.stream().map(this::memberOf).toList();
    return statesOf(members, ordered, call)
        .thenCompose(
            known -> {
              List<Mutation> writes = new ArrayList<>(ordered.size());
              for (int i = 0; i < ordered.size(); i++) {
                Mutation change = ordered.get(i);
                Mutation own = change instanceof Mutation.Copy copy ? copy.cells() : change;
                writes.add(compound(own, change.timestamp(timestamp), members.get(i), known));
                headroom.note(members.get(i), known.get(members.get(i)));
              }
              return writer.writeCopies(writes, call);
            });
  }

  /** Only a lone put is spared its read, since many share theirs. */
  private CompletableFuture<Map<Member, State>> statesOf(
      List<Member> members, List<Mutation> changes, Call call) {
    State state =
        changes.size() == 1 && changes.get(0) instanceof Mutation.Put put
            ? headroom.holding(members.get(0), requireNonNull(index.scoreOf(put)))
            : null;
    return state == null
        ? states.current(members, call)
        : CompletableFuture.completedFuture(new HashMap<>(Map.of(members.get(0), state)));
  }

  /** Writes the windows of a {@code putAll} in turn, so that each sees the states of the last. */
  public Function<List<Mutation>, CompletableFuture<Void>> inTurn(Call call) {
    return new Function<>() {
      private CompletableFuture<Void> last = Futures.done();

      @Override
      public CompletableFuture<Void> apply(List<Mutation> window) {
        last = last.thenCompose(unused -> write(window, call));
        return last;
      }
    };
  }

  /** Needs no lease: a state from the wrong range only leaves an entry behind. */
  private Member memberOf(Mutation change) {
    Table main = index.main;
    List<ByteBuffer> clustering = change.rows().fixed();
    int bucket = main.bucketFor(main.layout().read(change.key(), 0), change.key(), clustering);
    return Member.of(main, new Partition(main.partition(change.key(), 0, bucket)), clustering);
  }

  /** Also brings {@code known} up to date, for a later change to the same member. */
  private Mutation compound(
      Mutation change, long timestamp, Member member, Map<Member, State> known) {
    State before = known.remove(member);
    if (!(change instanceof Mutation.Put put)) {
      return new Mutation.Compound(
          change, timestamp, partition -> index.unrank(member.in(partition), before, timestamp));
    }
    State after = State.next(before, requireNonNull(index.scoreOf(put)), index.scale);
    known.put(member, after);
    return new Mutation.Compound(
        put, timestamp, partition -> beside(put, timestamp, member.in(partition), before, after));
  }

  private List<Template.Bound> beside(
      Mutation.Put put, long timestamp, Member member, @Nullable State before, State after) {
    List<Template.Bound> writes = index.rank(member, before, after, timestamp, ttl(put));
    // A resize cannot read a null or an expired cell, and an older put may come late to undo it.
    boolean leavesTombstones = ttl(put) > 0 || put.values().stream().anyMatch(Objects::isNull);
    return leavesTombstones && put.values().stream().noneMatch(Unset::is)
        ? Shape.concat(writes, List.of(index.mark(member, timestamp - 1, index.markTtl(ttl(put)))))
        : writes;
  }

  static int ttl(Mutation.Put put) {
    return requireNonNullElse(put.ttl(), put.table().shape().schema().defaultTtl());
  }
}
