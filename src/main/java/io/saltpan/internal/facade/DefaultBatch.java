package io.saltpan.internal.facade;

import io.saltpan.Batch;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Update;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.config.OptionRules;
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
import java.util.stream.Stream;

/**
 * Implements {@link Batch}. Its rows become writes only when it runs, because under a retention a
 * row's TTL depends on when it is written.
 */
record DefaultBatch(DefaultSaltpan pan, List<Item> changes, CallOptions overrides)
    implements Batch {

  /**
   * A change, which becomes a write once the batch's options are known.
   *
   * @param needsSchema whether it is an update that cannot be encoded until the schema is read
   */
  record Item(
      DefaultBucketedTable<?> table,
      Function<CallOptions, Optional<Write>> write,
      boolean needsSchema) {
    Item(DefaultBucketedTable<?> table, Function<CallOptions, Optional<Write>> write) {
      this(table, write, false);
    }
  }

  @Override
  public <T> Batch put(BucketedTable<T> table, T row) {
    DefaultBucketedTable<T> handle = own(table);
    MappedTable<T> open = handle.open;
    // Encode the row now, in case the caller changes it. If the table may have gained a column
    // since the mapping was made, encoding has to wait until the batch has read the schema.
    MappedTable.MappingVersion<T> known = open.mayBeOutdated() ? null : open.mapped();
    if (known == null) {
      return and(new Item(handle, options -> open.mapped().put(row, options)));
    }
    var values = known.encode(row);
    return and(new Item(handle, options -> Write.put(known.written(), values.clone(), options)));
  }

  @Override
  public Batch update(Update update) {
    if (!(update instanceof DefaultUpdate change
        && change.handle() instanceof BucketedTable<?> table)) {
      throw new IllegalArgumentException("a batch takes only updates from BucketedTable.update.");
    }
    return and(new Item(own(table), change::write, change.needsSchema()));
  }

  @Override
  public Batch delete(BucketedTable<?> table, Object... primaryKey) {
    DefaultBucketedTable<?> handle = own(table);
    Write delete = handle.open.delete(primaryKey);
    return and(new Item(handle, options -> Optional.of(delete)));
  }

  private <T> DefaultBucketedTable<T> own(BucketedTable<T> table) {
    if (table instanceof DefaultBucketedTable<T> handle && handle.open.pan == pan) {
      return handle;
    }
    throw new IllegalArgumentException("a batch takes only tables opened by its own Saltpan.");
  }

  private Batch and(Item change) {
    if (changes.size() == BatchLimits.MAX_CHANGES) {
      throw new IllegalArgumentException(
          "%s: a batch holds at most %d changes. Split it, or use putAll where rows need not succeed together."
              .formatted(policies().table(), BatchLimits.MAX_CHANGES));
    }
    return new DefaultBatch(pan, KeyStructure.concat(changes, List.of(change)), overrides);
  }

  @Override
  public Batch with(CallOptions options) {
    if (options == null) {
      throw new IllegalArgumentException("the batch's options are null.");
    }
    return new DefaultBatch(pan, changes, OptionRules.inherit(options, overrides));
  }

  @Override
  public void run() {
    if (!changes.isEmpty()) {
      newCall().block();
    }
  }

  @Override
  public CompletionStage<Void> runAsync() {
    return changes.isEmpty() ? Futures.done() : newCall().async();
  }

  private UserCall<Void, Void> newCall() {
    CallOptions options = overrides;
    for (Item change : changes) {
      options = OptionRules.inherit(options, change.table().options);
    }
    return new UserCall<>(
        pan.engine, policies(), Operation.BATCH, options, this::write, Function.identity());
  }

  private CompletableFuture<Void> write(Call call) {
    CompletableFuture<?>[] schemaChecked =
        Stream.concat(
                tablesOf(changes.stream()).map(open -> open.followSchema(call)),
                tablesOf(changes.stream().filter(Item::needsSchema))
                    .map(open -> open.checkSchema(call)))
            .filter(Objects::nonNull)
            .toArray(CompletableFuture<?>[]::new);
    long reserved = schemaChecked.length == 0 ? Write.NO_TIMESTAMP : pan.writer.reserve(call);
    return CompletableFuture.allOf(schemaChecked)
        .thenCompose(unused -> pan.writer.write(writes(call), true, reserved, call));
  }

  private static Stream<MappedTable<?>> tablesOf(Stream<Item> some) {
    return some.<MappedTable<?>>map(change -> change.table().open).distinct();
  }

  private List<Write> writes(Call call) {
    List<Write> writes = new ArrayList<>();
    for (Item change : changes) {
      // A view of the table refuses the options that it cannot honour.
      CallOptions own = change.table().with(overrides).options;
      if (!OptionRules.canShareBatch(own, call.options())) {
        throw new IllegalArgumentException(
            call.table()
                + ": the batch's tables differ in timestamp, consistency level or execution"
                + " profile, and a batch has one of each. Choose with Batch.with.");
      }
      change.write().apply(own).ifPresent(writes::add);
    }
    return writes;
  }

  private TablePolicies policies() {
    return TablePolicies.across(
        changes.stream().map(change -> change.table().open.policies).toList());
  }
}
