package io.saltpan.internal.facade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.CallOptions;
import io.saltpan.Counters;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.AddCombiner;
import io.saltpan.internal.counter.SlotId;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The call that hands one add to an {@link AddCombiner}, and waits for its outcome. */
final class AddCall implements Add.SharedCalls {
  private static final int MAX_SOURCE_CHARS = 1000;

  /**
   * Where a handle's adds go.
   *
   * @param options from {@link #optionsFrom}
   * @param prepare gives work that must end before an add can be made, or null if there is none
   * @param store does the work of the adds that the combiner has gathered
   */
  record AddTarget(
      MappedTable<?> open,
      CallOptions options,
      AddCombiner combiner,
      Supplier<@Nullable CompletableFuture<Void>> prepare,
      BiFunction<List<Add>, Call, CompletableFuture<Void>> store) {}

  private final AddTarget target;
  private final Add add;
  private volatile @Nullable Call call;
  private volatile @Nullable CompletableFuture<Void> prepared;

  AddCall(AddTarget target, SlotId slot, List<ByteBuffer> row, long amount, long position) {
    this.target = target;
    this.add = new Add(slot, row, amount, position, this, new CompletableFuture<>());
  }

  /**
   * A handle's options at a level that adds can use. The next writer of a slot may read only a
   * local quorum, which a quorum of all replicas can miss.
   */
  static CallOptions optionsFrom(CallOptions options) {
    return options.withConsistency(
        switch (options.consistency().orElse(ConsistencyLevel.LOCAL_QUORUM).name()) {
          case "ALL" -> ConsistencyLevel.ALL;
          case "EACH_QUORUM", "QUORUM" -> ConsistencyLevel.EACH_QUORUM;
          default -> ConsistencyLevel.LOCAL_QUORUM;
        });
  }

  /**
   * Makes the call for an add, given its source (or null), its position, its amount and its key.
   */
  interface AddCalls {
    AddCall of(@Nullable String source, long position, long amount, Object[] key);
  }

  /** An event of a source, unless its name or position is refused. */
  static Counters.SourceEvent eventOf(
      TableName table, String source, long position, AddCalls calls) {
    if (table.given("the source", source).isEmpty() || source.length() > MAX_SOURCE_CHARS) {
      throw table.refuse(
          "a source's name must have 1 to %,d characters.".formatted(MAX_SOURCE_CHARS));
    } else if (!UTF_8.newEncoder().canEncode(source)) {
      // It would be stored under another name, and never find its slot again.
      throw table.refuse("a source's name has half of a surrogate pair. Use valid Unicode.");
    } else if (position < 0) {
      throw table.refuse("a position cannot be negative. Count a source's events from zero.");
    }
    return new Counters.SourceEvent() {
      @Override
      public void add(long amount, Object... key) {
        calls.of(source, position, amount, key).block();
      }

      @Override
      public CompletionStage<Void> addAsync(long amount, Object... key) {
        return Futures.start(() -> calls.of(source, position, amount, key).async());
      }
    };
  }

  void block() {
    try {
      userCall().block();
    } finally {
      reportIfRefused();
    }
  }

  CompletableFuture<Void> async() {
    CompletableFuture<Void> result = userCall().async();
    reportIfRefused();
    return result;
  }

  private UserCall<Void, Void> userCall() {
    MappedTable<?> open = target.open();
    return new UserCall<>(
        open.engine, open.policies, Operation.ADD, options(), this::submit, Function.identity());
  }

  private void reportIfRefused() {
    if (call == null) {
      target.combiner().noteFailure(add);
    }
  }

  /**
   * The add is queued at once, even if it has to wait, so that a source's adds keep their order.
   */
  private CompletableFuture<Void> submit(Call own) {
    own.checkNotAborted();
    CompletableFuture<Void> preparing = target.prepare().get();
    call = own;
    prepared = preparing;
    own.handedOverWrite();
    target.combiner().submit(add);
    Supplier<CompletableFuture<Void>> outcome =
        () -> own.await(add.outcome(), () -> own.late("the add's acknowledgement"));
    return preparing == null
        ? outcome.get()
        : Futures.andFinally(
            own.awaitWithoutDeadline(preparing.exceptionally(leftToTheUpdate -> null))
                .thenCompose(unused -> outcome.get()),
            (unused, error) -> Futures.settle(add.outcome(), error));
  }

  @Override
  public CallOptions options() {
    return target.options();
  }

  @Override
  public CompletableFuture<Void> store(List<Add> adds) {
    // The session's retry policy may lower the level or ignore a failed write, which would lose
    // adds.
    Call shared = requireNonNull(call).detached().requiringFullConsistency();
    shared.begin();
    CompletableFuture<Void> preparing = prepared;
    CompletableFuture<Void> ready =
        preparing == null ? Futures.done() : shared.awaitWithoutDeadline(preparing);
    return shared.endWith(ready.thenCompose(unused -> target.store().apply(adds, shared)));
  }
}
