package io.saltpan.internal.facade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.CallOptions;
import io.saltpan.Counters;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.config.OptionRules;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.AddCombiner;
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
import io.saltpan.internal.schema.TableName;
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
  private static final int MAX_SOURCE_CHARS = 1000;

  private final MappedTable<CounterTable.SlotRow> open;
  private final CounterTable counters;
  private final AddCombiner combiner;
  private final CallOptions options;
  private final CallOptions forReads;
  private final CallOptions forWrites;

  DefaultCounters(
      MappedTable<CounterTable.SlotRow> open,
      CounterTable counters,
      AddCombiner combiner,
      CallOptions options) {
    if (options.ttl().isPresent() || options.timestamp().isPresent()) {
      throw open.table.refuse(
          "counters take neither a TTL nor a timestamp. For an expiry, use expireAfter(…).");
    }
    ConsistencyLevel level = options.consistency().orElse(ConsistencyLevel.LOCAL_QUORUM);
    this.open = open;
    this.counters = counters;
    this.combiner = combiner;
    this.options = OptionRules.checked(options, open.table, open.engine.session());
    this.forReads = options.withConsistency(level);
    this.forWrites = options.withConsistency(withLocalQuorum(level));
  }

  /**
   * The next writer of a slot may read only a local quorum, which a quorum of all replicas can
   * miss.
   */
  private static ConsistencyLevel withLocalQuorum(ConsistencyLevel level) {
    return switch (level.name()) {
      case "ALL" -> ConsistencyLevel.ALL;
      case "EACH_QUORUM", "QUORUM" -> ConsistencyLevel.EACH_QUORUM;
      default -> ConsistencyLevel.LOCAL_QUORUM;
    };
  }

  @Override
  public void add(long amount, Object... key) {
    new AddCall(null, Slot.NO_POSITION, amount, key).block();
  }

  @Override
  public CompletionStage<Void> addAsync(long amount, Object... key) {
    return Futures.start(() -> new AddCall(null, Slot.NO_POSITION, amount, key).async());
  }

  @Override
  public SourceEvent from(String source, long position) {
    TableName name = open.table.name();
    if (name.given("the source", source).isEmpty() || source.length() > MAX_SOURCE_CHARS) {
      throw name.refuse(
          "a source's name must have 1 to %,d characters.".formatted(MAX_SOURCE_CHARS));
    } else if (!UTF_8.newEncoder().canEncode(source)) {
      // It would be stored under another name, and never find its slot again.
      throw name.refuse("a source's name has half of a surrogate pair. Use valid Unicode.");
    } else if (position < 0) {
      throw name.refuse("a position cannot be negative. Count a source's events from zero.");
    }
    return new SourceEvent() {
      @Override
      public void add(long amount, Object... key) {
        new AddCall(source, position, amount, key).block();
      }

      @Override
      public CompletionStage<Void> addAsync(long amount, Object... key) {
        return Futures.start(() -> new AddCall(source, position, amount, key).async());
      }
    };
  }

  /** The call that hands one add to the combiner, and waits for its outcome. */
  private final class AddCall implements Add.SharedCalls {
    private final Add add;
    private volatile @Nullable Call call;

    AddCall(@Nullable String source, long position, long amount, Object[] key) {
      this.add =
          new Add(
              new SlotId(open.key(key), source), amount, position, this, new CompletableFuture<>());
    }

    void block() {
      try {
        newCall(Operation.ADD, forWrites, this::submit).block();
      } finally {
        reportIfRefused();
      }
    }

    CompletableFuture<Void> async() {
      CompletableFuture<Void> result = newCall(Operation.ADD, forWrites, this::submit).async();
      reportIfRefused();
      return result;
    }

    private void reportIfRefused() {
      if (call == null) {
        combiner.refused(add);
      }
    }

    private CompletableFuture<Void> submit(Call own) {
      own.checkNotAborted();
      call = own;
      own.handedOverWrite();
      combiner.submit(add);
      return own.await(add.outcome(), () -> own.late("the add's acknowledgement"));
    }

    @Override
    public CallOptions options() {
      return forWrites;
    }

    @Override
    public CompletableFuture<Void> run(Function<SlotStore, CompletableFuture<Void>> work) {
      Call shared = requireNonNull(call).detached();
      shared.begin();
      return shared.endWith(Futures.start(() -> work.apply(storeOf(shared))));
    }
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
        Operation.RESET, forWrites, call -> SlotUpdate.reset(open.key(key), storeOf(call)));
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
        combiner,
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
