package io.saltpan.internal.score;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.CallOptions;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.ranking.AddsTable;
import io.saltpan.internal.ranking.TableRanking;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Compares the scores of unsettled members with their slots in all data centres, and has the sum
 * written again where they differ. Each page of marks is a call of its own.
 */
final class SettlingPass implements Add.SharedCalls {
  /**
   * No user's source has this name. Its add has no position, so it is a repeat, which writes the
   * sum.
   */
  private static final String SOURCE = "";

  /** How many members get their sums at once. Each may have a key, and so a call, of its own. */
  private static final int SUMS_AT_ONCE = 32;

  private final ScoreAdder adder;
  private final RequestEngine engine;
  private final CallOptions options;

  SettlingPass(ScoreAdder adder, RequestEngine engine, CallOptions own) {
    CallOptions local = CallOptions.none().withConsistency(ConsistencyLevel.LOCAL_QUORUM);
    this.adder = adder;
    this.engine = engine;
    this.options = own.executionProfile().map(local::withExecutionProfile).orElse(local);
  }

  /** Settles and deletes the marks of all writers up to a timestamp. */
  CompletableFuture<Void> settleAllWriters(long upTo) {
    return eachPage(
        adder.ranked().adds().selectWriters(),
        rows -> {
          Iterator<Row> writers = rows.iterator();
          return Futures.repeat(
              () ->
                  writers.hasNext()
                      ? settle(AddsTable.writerIn(writers.next()), upTo).thenApply(unused -> true)
                      : CompletableFuture.completedFuture(false));
        });
  }

  /** Settles and deletes one writer's marks up to a timestamp. */
  CompletableFuture<Void> settle(String writer, long upTo) {
    AddsTable adds = adder.ranked().adds();
    AtomicBoolean any = new AtomicBoolean();
    return eachPage(
            adds.selectUnsettled(writer),
            rows -> {
              List<MemberId> members =
                  rows.stream()
                      .filter(row -> AddsTable.timestampIn(row) <= upTo)
                      .map(row -> adder.member(AddsTable.primaryKeyIn(row)))
                      .toList();
              if (members.isEmpty()) {
                return Futures.done();
              }
              any.set(true);
              return check(members).thenCompose(this::sumAgain);
            })
        .thenCompose(
            unused ->
                any.get()
                    ? run(
                        options,
                        call ->
                            call.send(List.of(adds.deleteUnsettled(writer, upTo)))
                                .thenAccept(answers -> {}))
                    : Futures.done());
  }

  private CompletableFuture<Void> eachPage(
      Request.Select first, Function<List<Row>, CompletableFuture<Void>> work) {
    AtomicReference<Request.Select> next = new AtomicReference<>(first);
    return Futures.repeat(
        () ->
            run(everywhere(), call -> call.send(List.of(Objects.requireNonNull(next.get()))))
                .thenCompose(
                    answers -> {
                      AsyncResultSet answer = answers.get(0);
                      List<Row> rows = new ArrayList<>();
                      answer.currentPage().forEach(rows::add);
                      next.set(first.after(answer, first.pageSize()));
                      return work.apply(rows).thenApply(unused -> answer.hasMorePages());
                    }));
  }

  /** The members whose scores are not the sums of their slots. */
  private CompletableFuture<List<MemberId>> check(List<MemberId> members) {
    return run(
        everywhere(),
        call -> {
          TableRanking ranked = adder.ranked();
          ScoreStore store = new TableScoreStore(adder, ranked, call);
          ScoreRules rules = adder.rules(ranked);
          long now = store.now();
          return MemberView.read(members, store, now)
              .thenApply(
                  views ->
                      IntStream.range(0, views.size())
                          .filter(
                              i ->
                                  !views.get(i).isSettled(now)
                                      && rules.fits(views.get(i).slots().sum()))
                          .mapToObj(members::get)
                          .toList());
        });
  }

  /**
   * The check's read repair has brought the slots to this data centre, so these adds need no other,
   * and hold up no user's. They mark their members again, which the next pass finds settled.
   */
  private CompletableFuture<Void> sumAgain(List<MemberId> members) {
    CompletableFuture<Void> done = Futures.done();
    for (int start = 0; start < members.size(); start += SUMS_AT_ONCE) {
      List<MemberId> some = members.subList(start, Math.min(members.size(), start + SUMS_AT_ONCE));
      done = done.thenCompose(unused -> sumTogether(some));
    }
    return done;
  }

  private CompletableFuture<Void> sumTogether(List<MemberId> members) {
    List<CompletableFuture<Void>> outcomes = new ArrayList<>();
    for (MemberId member : members) {
      Add add =
          new Add(
              member.slotOf(SOURCE),
              member.primaryKey(),
              0,
              Slot.NO_POSITION,
              this,
              new CompletableFuture<>());
      outcomes.add(add.outcome());
      adder.combiner().submit(add);
    }
    return CompletableFuture.allOf(outcomes.toArray(CompletableFuture<?>[]::new))
        .thenRunAsync(() -> {}, engine.threads().workers());
  }

  @Override
  public CallOptions options() {
    return options;
  }

  @Override
  public CompletableFuture<Void> store(List<Add> adds) {
    return run(options, call -> adder.store(adds, call));
  }

  private CallOptions everywhere() {
    return options.withConsistency(TableScoreStore.levelOfAllDataCentres(engine.session()));
  }

  private <T> CompletableFuture<T> run(CallOptions own, Function<Call, CompletableFuture<T>> work) {
    return Futures.start(
        () -> {
          TablePolicies policies = engine.jobPolicies(adder.table.name().toString());
          Call call =
              engine
                  .begin(policies, Operation.JOB, own, engine.threads().workers())
                  .requiringFullConsistency();
          // The adds were admitted. A full bulkhead must not keep them from settling, and settling
          // must not take the permits of users' calls.
          call.continuing();
          return engine.deliver(call, Futures.start(() -> work.apply(call)), Function.identity());
        });
  }
}
