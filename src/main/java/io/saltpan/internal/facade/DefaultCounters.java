package io.saltpan.internal.facade;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.CallOptions;
import io.saltpan.Counters;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.config.OptionRules;
import io.saltpan.internal.counter.AddCombiner;
import io.saltpan.internal.counter.CounterAdder;
import io.saltpan.internal.counter.CounterState;
import io.saltpan.internal.counter.CounterTable;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.SlotId;
import io.saltpan.internal.counter.SlotStore;
import io.saltpan.internal.counter.SlotUpdate;
import io.saltpan.internal.counter.TableSlotStore;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.request.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Counters}. Adds go to the table's {@link AddCombiner}, and reads are pages of
 * slots.
 */
final class DefaultCounters implements Counters {
  private static final int MAX_KEYS = 10_000;
  private static final int MAX_KEYS_AT_ONCE = 64;
  private static final int SLOTS_PER_PAGE = 256;

  private final MappedTable<CounterTable.SlotRow> open;
  private final CounterTable counters;
  private final CounterAdder adder;
  private final CallOptions options;
  private final CallOptions forReads;
  private final AddCall.AddTarget adds;

  DefaultCounters(
      MappedTable<CounterTable.SlotRow> open,
      CounterTable counters,
      CounterAdder adder,
      CallOptions options) {
    if (options.ttl().isPresent() || options.timestamp().isPresent()) {
      throw open.table.refuse(
          "counters take neither a TTL nor a timestamp. For an expiry, use expireAfter(…).");
    }
    ConsistencyLevel level = options.consistency().orElse(ConsistencyLevel.LOCAL_QUORUM);
    this.open = open;
    this.counters = counters;
    this.adder = adder;
    this.options = OptionRules.checked(options, open.table, open.engine.session());
    this.forReads = options.withConsistency(level);
    this.adds =
        new AddCall.AddTarget(
            open,
            AddCall.optionsFrom(options),
            adder.combiner(),
            () -> null,
            (some, call) -> adder.store(some, storeOf(call)));
  }

  @Override
  public void add(long amount, Object... key) {
    addCall(null, Slot.NO_POSITION, amount, key).block();
  }

  @Override
  public CompletionStage<Void> addAsync(long amount, Object... key) {
    return Futures.start(() -> addCall(null, Slot.NO_POSITION, amount, key).async());
  }

  @Override
  public SourceEvent from(String source, long position) {
    return AddCall.eventOf(open.table.name(), source, position, this::addCall);
  }

  private AddCall addCall(@Nullable String source, long position, long amount, Object[] key) {
    Key counter = open.key(key);
    return new AddCall(adds, new SlotId(counter, source), counter.values(), amount, position);
  }

  private SlotStore storeOf(Call call) {
    return new TableSlotStore(counters, open.pan.writer, call);
  }

  @Override
  public void reset(Object... key) {
    resetCall(key).block();
  }

  @Override
  public CompletionStage<Void> resetAsync(Object... key) {
    return resetCall(key).async();
  }

  private UserCall<Void, Void> resetCall(Object[] key) {
    return newCall(
        Operation.RESET, adds.options(), call -> SlotUpdate.reset(open.key(key), storeOf(call)));
  }

  @Override
  public long get(Object... key) {
    return getCall(key).block();
  }

  @Override
  public CompletionStage<Long> getAsync(Object... key) {
    return getCall(key).async();
  }

  private UserCall<Long, Long> getCall(Object[] key) {
    return newCall(Operation.GET, forReads, call -> sum(open.key(key), call));
  }

  @Override
  public List<Long> getAll(List<?> keys) {
    return getAllCall(keys).block();
  }

  @Override
  public CompletionStage<List<Long>> getAllAsync(List<?> keys) {
    return getAllCall(keys).async();
  }

  private UserCall<List<Long>, List<Long>> getAllCall(List<?> keys) {
    return newCall(Operation.GET, forReads, call -> sums(encode(keys), call));
  }

  private List<Key> encode(List<?> keys) {
    if (open.table.name().given("the list of keys", keys).size() > MAX_KEYS) {
      throw open.table.refuse("getAll takes at most %,d keys. Split the list.".formatted(MAX_KEYS));
    }
    boolean several = open.table.structure().key().size() > 1;
    return keys.stream()
        .map(
            key ->
                open.key(
                    several && key instanceof List<?> values
                        ? values.toArray()
                        : new Object[] {key}))
        .toList();
  }

  private CompletableFuture<List<Long>> sums(List<Key> keys, Call call) {
    // Each key's read counts as a call, so one getAll must leave room under the limits for others.
    int atOnce = Math.max(1, Math.min(MAX_KEYS_AT_ONCE, open.engine.maxSmallCalls() / 4));
    List<Long> sums = new ArrayList<>(keys.size());
    return Futures.repeat(
            () -> {
              List<Key> next =
                  keys.subList(sums.size(), Math.min(keys.size(), sums.size() + atOnce));
              List<CompletableFuture<Long>> reads =
                  next.stream().map(key -> sum(key, call)).toList();
              return CompletableFuture.allOf(reads.toArray(CompletableFuture<?>[]::new))
                  .thenApply(
                      unused -> {
                        reads.forEach(read -> sums.add(read.join()));
                        return sums.size() < keys.size();
                      });
            })
        .thenApply(unused -> Collections.unmodifiableList(sums));
  }

  private CompletableFuture<Long> sum(Key counter, Call call) {
    return slotsOf(QuerySpec.of(open.mapped().selection(), counter), new ArrayList<>(), call)
        .thenApply(
            slots ->
                CounterState.of(slots, open.table.timeline().now())
                    .sum()
                    .orElseThrow(
                        () ->
                            new SaltpanException(
                                open.table.name()
                                    + ": the counter's sum does not fit a long. Subtract from it, or reset it.")));
  }

  private CompletableFuture<List<Slot>> slotsOf(QuerySpec read, List<Slot> slots, Call call) {
    return open.page(read, SLOTS_PER_PAGE, call)
        .thenCompose(
            fetched -> {
              fetched.page().rows().forEach(row -> slots.add(counters.slotOf(row)));
              return fetched
                  .page()
                  .cursors()
                  .next()
                  .map(
                      next ->
                          slotsOf(
                              read.at(Cursor.decode(open.table.name(), next), false), slots, call))
                  .orElseGet(() -> completedFuture(slots));
            });
  }

  @Override
  public Counters with(CallOptions overrides) {
    return new DefaultCounters(
        open,
        counters,
        adder,
        OptionRules.inherit(open.table.name().given("the options", overrides), options));
  }

  private <R> UserCall<R, R> newCall(
      Operation operation, CallOptions own, Function<Call, CompletableFuture<R>> work) {
    // The session's retry policy may lower the level or ignore a failed write, which would lose
    // adds.
    return new UserCall<>(
        open.engine,
        open.policies,
        operation,
        own,
        call -> work.apply(call.requiringFullConsistency()),
        Function.identity());
  }
}
