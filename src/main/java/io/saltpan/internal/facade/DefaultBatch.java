package io.saltpan.internal.facade;

import io.saltpan.Batch;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.TablePolicies;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.write.BatchLimits;
import io.saltpan.internal.write.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/** A logged batch. Its rows become writes when it runs, since a retention's TTL depends on when. */
record DefaultBatch(DefaultSaltpan saltpan, List<Item> changes, CallOptions overrides)
    implements Batch {

  /** A put or a delete, as it would be made with given options. */
  record Item(DefaultBucketedTable<?> table, Function<CallOptions, Optional<Write>> write) {}

  @Override
  public <T> Batch put(BucketedTable<T> table, T row) {
    DefaultBucketedTable<T> handle = own(table);
    MappedTable<T> open = handle.open;
    // A mapping that waits for a column cannot encode the row until it has looked for that.
    MappedTable.Mapped<T> known = open.mayBeOutdated() ? null : open.mapped();
    if (known == null) {
      return and(new Item(handle, options -> open.mapped().put(row, options)));
    }
    var values = known.encode(row);
    return and(new Item(handle, options -> Write.put(known.written(), values.clone(), options)));
  }

  @Override
  public Batch delete(BucketedTable<?> table, Object... primaryKey) {
    DefaultBucketedTable<?> handle = own(table);
    Write delete = handle.open.delete(primaryKey);
    return and(new Item(handle, options -> Optional.of(delete)));
  }

  private <T> DefaultBucketedTable<T> own(BucketedTable<T> table) {
    if (table instanceof DefaultBucketedTable<T> handle && handle.open.saltpan == saltpan) {
      return handle;
    }
    throw new IllegalArgumentException("a batch takes only tables opened by its own Saltpan.");
  }

  private Batch and(Item change) {
    if (changes.size() == BatchLimits.MAX_CHANGES) {
      throw new IllegalArgumentException(
          "%s: a batch holds at most %d changes. Split it, or use putAll where rows need not succeed together."
              .formatted(tables(), BatchLimits.MAX_CHANGES));
    }
    return new DefaultBatch(saltpan, KeyStructure.concat(changes, List.of(change)), overrides);
  }

  @Override
  public Batch with(CallOptions options) {
    if (options == null) {
      throw new IllegalArgumentException("the batch's options are null.");
    }
    return new DefaultBatch(saltpan, changes, OptionInheritance.over(options, overrides));
  }

  @Override
  public void run() {
    if (!changes.isEmpty()) {
      task().block();
    }
  }

  @Override
  public CompletionStage<Void> runAsync() {
    return changes.isEmpty() ? Futures.done() : task().async();
  }

  private UserCall<Void, Void> task() {
    CallOptions options = overrides;
    for (Item change : changes) {
      options = OptionInheritance.over(options, change.table().options);
    }
    return new UserCall<>(
        saltpan.engine, route(), Operation.BATCH, options, this::write, Function.identity());
  }

  private CompletableFuture<Void> write(Call call) {
    CompletableFuture<?>[] following =
        changes.stream()
            .map(change -> change.table().open)
            .distinct()
            .map(open -> open.followSchema(call))
            .filter(Objects::nonNull)
            .toArray(CompletableFuture<?>[]::new);
    long reserved = following.length == 0 ? Write.UNSTAMPED : saltpan.writer.reserve(call);
    return CompletableFuture.allOf(following)
        .thenCompose(unused -> saltpan.writer.write(writes(call), true, reserved, call));
  }

  private List<Write> writes(Call call) {
    List<Write> writes = new ArrayList<>();
    for (Item change : changes) {
      CallOptions own =
          change.table().open.checked(OptionInheritance.over(overrides, change.table().options));
      CallOptions shared = call.options();
      if (!own.timestamp().equals(shared.timestamp())
          || !own.consistency().equals(shared.consistency())
          || !own.executionProfile().equals(shared.executionProfile())) {
        throw new IllegalArgumentException(
            tables()
                + ": the batch's tables differ in timestamp, consistency level or execution"
                + " profile, and a batch has one of each. Choose with Batch.with.");
      }
      change.write().apply(own).ifPresent(writes::add);
    }
    return writes;
  }

  private TablePolicies route() {
    return TablePolicies.across(changes.stream().map(change -> change.table().open.route).toList());
  }

  private String tables() {
    return route().table();
  }
}
