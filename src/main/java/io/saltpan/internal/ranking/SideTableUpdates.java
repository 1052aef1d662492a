package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Lifetime;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Adds to each write of a ranked table the statements that keep its side table up to date. */
final class SideTableUpdates {
  private final RankingSideTable side;
  private final AddsTable adds;
  private final RecentCeilings recent = new RecentCeilings();

  SideTableUpdates(RankingSideTable side, AddsTable adds) {
    this.side = side;
    this.adds = adds;
  }

  static void refuseLists(Table table, List<Column> columns) {
    for (Column column : columns) {
      if (column.isOpenList()) {
        throw table.refuse(
            "a ranking cannot have the list %s, since a repeated write would double its elements. Make it frozen."
                .formatted(column));
      }
    }
  }

  static IllegalArgumentException ownTimestampRefusal(Table table) {
    return table.refuse(
        "its ranking takes adds, and a put or delete with a timestamp of your own could lose some. Leave the timestamp out, or stop adding and drop %s."
            .formatted(RankingDefinition.addsTableOf(table.name())));
  }

  CompletableFuture<List<Write>> addTo(List<Write> writes, Layout layout, Call call) {
    List<Write> ordered = new ArrayList<>(writes);
    ordered.sort(Comparator.comparingLong(Write::ownTimestamp));
    IdentityHashMap<Write, Member> members = new IdentityHashMap<>(ordered.size());
    for (Write write : ordered) {
      if (write.change() instanceof Change.Put put && !put.isPlain()) {
        throw write
            .table()
            .refuse(
                put.condition() != null
                    ? "it has a ranking, whose side table cannot take part in a condition. Keep what needs conditions in another table."
                    : "it has a ranking, whose side table cannot record changes to single elements. Set the whole value.");
      } else if (write.change() instanceof Change.Put put && put.addsToList()) {
        refuseLists(write.table(), put.columns().list());
      } else if (!write.isRange()) {
        members.put(write, Member.under(layout, side.main, write.key(), write.rows().fixed()));
      }
    }
    CompletableFuture<Void> recorded = Futures.done();
    if (adds.exists() && ordered.stream().anyMatch(side::replacesScore)) {
      if (call.options().timestamp().isPresent()) {
        throw ownTimestampRefusal(side.main);
      }
      // An add reads a quorum. If that missed this write, the write would erase the later add.
      call.raiseToLocalQuorum();
      recorded = recordKeyDeletes(ordered, call);
    }
    return recorded
        .thenCompose(unused -> statesOf(members, call))
        .thenApply(
            known -> {
              List<Write> accompanied = new ArrayList<>(ordered.size());
              for (Write write : ordered) {
                Member member = members.get(write);
                accompanied.add(
                    member == null ? ofRange(write) : ofMember(write, member, known, layout));
              }
              return accompanied;
            });
  }

  /**
   * The members' states: from the cache where a score keeps its ceiling, and else as they are read.
   */
  private CompletableFuture<Map<Member, MemberState>> statesOf(
      Map<Write, Member> members, Call call) {
    Map<Member, MemberState> cached = new HashMap<>();
    List<Member> unknown = new ArrayList<>();
    members.forEach(
        (write, member) -> {
          ByteBuffer score = side.scoreOf(write.change());
          MemberState state = score == null ? null : recent.get(member);
          if (score != null && state != null && state.holds(score, side.grid)) {
            cached.put(member, state);
          } else {
            unknown.add(member);
          }
        });
    if (unknown.isEmpty()) {
      return completedFuture(cached);
    }
    return side.states
        .current(unknown, call)
        .thenApply(
            read -> {
              unknown.forEach(cached::remove);
              cached.putAll(read);
              return cached;
            });
  }

  /**
   * Tells later adds when whole keys were deleted. They can do without that, at the cost of more
   * requests, so a role needs no right to their table.
   */
  private CompletableFuture<Void> recordKeyDeletes(List<Write> writes, Call call) {
    List<Request> records = new ArrayList<>();
    for (Write write : writes) {
      if (write.rows().equals(Slice.ALL)) {
        records.add(adds.putKeyDelete(write.key(), write.ownTimestamp()));
      }
    }
    return records.isEmpty()
        ? Futures.done()
        : call.send(records)
            .thenAccept(answers -> {})
            .exceptionallyCompose(
                error ->
                    AddsTable.isOutOfReach(error)
                        ? Futures.done()
                        : CompletableFuture.failedFuture(error));
  }

  /** The side table is sorted by score, so of range deletes only a whole key's applies to it. */
  private Write ofRange(Write write) {
    return write.rows().equals(Slice.ALL)
        ? write.withSideWrites(
            partition ->
                write.change().statements(side.table, partition.values(), write.ownTimestamp()))
        : write;
  }

  /** Also brings {@code known} up to date, for a later change to the same member. */
  private Write ofMember(
      Write write, Member member, Map<Member, MemberState> known, Layout layout) {
    long timestamp = write.ownTimestamp();
    MemberState before = known.get(member);
    if (write.change().deletes()) {
      remember(member, null, known);
      return write.withSideWrites(
          partition -> side.unrank(member.in(partition), before, timestamp, true));
    }
    if (!(write.change() instanceof Change.Put put)) {
      return write;
    }
    boolean keepsScore = Unset.is(put.valueOf(side.score.name()));
    ByteBuffer score = side.scoreOf(put);
    MemberState after = score == null ? null : MemberState.next(before, score, side.grid);
    if (!keepsScore) {
      remember(member, after, known);
    }
    Change.Put fixed = withFixedTtl(put, write.table());
    int ttl = requireNonNullElse(fixed.lifetime().ttl(), 0);
    return write
        .with(fixed)
        .withSideWrites(
            partition -> {
              Member there = member.in(partition);
              List<LazyStatement.WithValues> marks =
                  side.marks.of(fixed, there, timestamp, ttl, layout);
              if (keepsScore) {
                return marks;
              }
              return KeyStructure.concat(
                  after == null
                      ? side.unrank(there, before, timestamp, false)
                      : side.rank(there, before, after, timestamp, ttl),
                  marks);
            });
  }

  private void remember(
      Member member, @Nullable MemberState state, Map<Member, MemberState> known) {
    known.compute(member, (same, before) -> state);
    recent.put(member, state);
  }

  /**
   * Spells out a put's TTL, since a member must not outlive its entry. Where the table has no
   * default TTL that is left to the server: the entry then never expires, which is harmless.
   */
  static Change.Put withFixedTtl(Change.Put put, Table table) {
    Integer ttl = put.lifetime().seconds(table);
    int byDefault = table.currentSchema().defaultTtl();
    Integer fixed = ttl == null && byDefault > 0 ? Integer.valueOf(byDefault) : ttl;
    return new Change.Put(
        put.rows(), put.columns(), put.values(), new Lifetime(fixed, Long.MAX_VALUE));
  }
}
