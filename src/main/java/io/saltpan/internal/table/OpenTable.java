package io.saltpan.internal.table;

import io.saltpan.CallOptions;
import io.saltpan.internal.cache.PageRequest;
import io.saltpan.internal.layout.Counts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.read.Found;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.Read;
import io.saltpan.internal.read.Selection;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Meters;
import io.saltpan.internal.request.Route;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Mapping;
import io.saltpan.internal.write.Mutation;
import io.saltpan.internal.write.Mutations;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A table with its mapping: what its views and queries share. */
final class OpenTable<T> {
  final Pan pan;
  final Table table;
  final Codecs codecs;
  final Mapping<T> mapping;
  final Route route;
  final Selection selection;
  final Selection keysOnly;

  /** The counts that it was opened with, which the stored layout may no longer have. */
  final Counts configured;

  private final @Nullable Duration cacheFor;

  OpenTable(
      Pan pan,
      Table table,
      Codecs codecs,
      Mapping<T> mapping,
      Counts configured,
      @Nullable Duration cacheFor) {
    this.pan = pan;
    this.table = table;
    this.codecs = codecs;
    this.mapping = mapping;
    this.route = pan.door.route(table.name().toString());
    this.selection = new Selection(table, mapping.selected());
    this.keysOnly = Selection.ofKeys(table);
    this.configured = configured;
    this.cacheFor = cacheFor;
  }

  /** Refuses options that this table or the session cannot honour. */
  CallOptions checked(CallOptions options) {
    Mutations.checkTtl(table, options);
    var profiles = pan.session.getContext().getConfig().getProfiles().keySet();
    String profile = options.executionProfile().orElse(null);
    if (profile != null && !profiles.contains(profile)) {
      throw table
          .name()
          .refuse(
              "the driver has no execution profile " + profile + ". Use one of " + profiles + ".");
    }
    return options;
  }

  Key key(Object @Nullable [] values) {
    return table.key(codecs.encodeKey("key", table.shape().key(), values));
  }

  List<ByteBuffer> primaryKey(Object @Nullable [] values) {
    return codecs.encodeKey("primary key", table.shape().primaryKey(), values);
  }

  @Nullable ByteBuffer[] encode(@Nullable T row) {
    return mapping.write(table.name().given("the row", row));
  }

  Optional<Mutation> put(@Nullable ByteBuffer[] row, CallOptions options) {
    return Mutations.put(table, row, options);
  }

  Mutation delete(Object @Nullable [] primaryKey) {
    return Mutations.delete(table, primaryKey(primaryKey));
  }

  CompletableFuture<RawPage> page(Read read, int size, Call call) {
    return page(new PageRequest(read, size, call.options()), call);
  }

  CompletableFuture<RawPage> page(PageRequest request, Call call) {
    return pan.pages.read(request, cacheFor, call);
  }

  List<T> map(List<Found> rows) {
    List<T> items = new ArrayList<>(rows.size());
    for (Found found : rows) {
      items.add(mapping.read(found.row()));
    }
    route.meters().count(Meters.Event.ROW_RETURNED, items.size());
    return items;
  }
}
