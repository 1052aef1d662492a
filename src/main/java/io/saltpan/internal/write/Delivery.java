package io.saltpan.internal.write;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Clocks;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Lease;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * One write, from its leases to its acknowledgement. It takes one timestamp, and keeps it if a
 * change of layout makes it start again.
 */
final class Delivery {
  private final List<Mutation> mutations;
  private final boolean logged;
  private final Timestamps timestamps;
  private final Call call;
  private final List<Table> tables = new ArrayList<>(1);
  private final boolean given;
  private final boolean lists;
  private long timestamp;
  private volatile boolean sent;

  Delivery(List<Mutation> mutations, boolean logged, Timestamps timestamps, Call call) {
    this.mutations = mutations;
    this.logged = logged;
    this.timestamps = timestamps;
    this.call = call;
    this.given = call.options().timestamp().isPresent();
    boolean anyList = false;
    for (Mutation mutation : mutations) {
      anyList |= Statements.addsToList(mutation);
      if (!tables.contains(mutation.table())) {
        tables.add(mutation.table());
      }
    }
    this.lists = anyList;
  }

  CompletableFuture<Void> run() {
    List<Table> hiding = new ArrayList<>(0);
    for (Mutation mutation : mutations) {
      if (Mutations.hidesTtl(mutation) && !hiding.contains(mutation.table())) {
        hiding.add(mutation.table());
      }
    }
    return runAfterNoting(hiding);
  }

  private CompletableFuture<Void> runAfterNoting(List<Table> hiding) {
    return hiding.isEmpty()
        ? Lease.under(this::leases, Delivery::hold, this::send)
        : hiding
            .get(0)
            .layouts()
            .noteHiddenTtl(call)
            .thenCompose(unused -> runAfterNoting(hiding.subList(1, hiding.size())));
  }

  boolean wasSent() {
    return sent;
  }

  private CompletableFuture<List<Lease>> leases() {
    CompletableFuture<List<Lease>> all = tables.get(0).layouts().lease(call).thenApply(List::of);
    for (Table table : tables.subList(1, tables.size())) {
      all =
          all.thenCompose(
              held ->
                  table.layouts().lease(call).thenApply(one -> Shape.concat(held, List.of(one))));
    }
    return all;
  }

  private static boolean hold(List<Lease> leases) {
    for (Lease lease : leases) {
      if (!lease.isValid()) {
        return false;
      }
    }
    return true;
  }

  private CompletableFuture<Void> send(List<Lease> leases) {
    if (!sent) {
      timestamp =
          given
              ? Timestamps.micros(call.options().timestamp().orElseThrow())
              : timestamps.next(lists ? Requests.LIST_ATTEMPTS : 1);
    } else if (lists) {
      throw new SaltpanException(
          call.table() + ": the layout changed, and a list cannot be written twice.", null, true);
    }
    List<Placed> first = new ArrayList<>(mutations.size());
    // A logged batch has to take effect in both ranges or in neither.
    List<Placed> second = logged ? first : new ArrayList<>();
    long now = Clocks.SYSTEM.micros();
    for (Mutation mutation : mutations) {
      Layout layout = leases.get(tables.indexOf(mutation.table())).layout();
      List<BucketRange> ranges = ranges(mutation, layout, now);
      for (int i = 0; i < ranges.size(); i++) {
        Placed.addAll(i == 0 ? first : second, mutation, ranges.get(i));
      }
    }
    if (logged) {
      BatchLimits.check(first, call.table());
    }
    CompletableFuture<Void> written = sendPlaced(first);
    sent = true;
    return logged || second.isEmpty() ? written : written.thenCompose(unused -> sendPlaced(second));
  }

  private CompletableFuture<Void> sendPlaced(List<Placed> placed) {
    return call.send(Requests.of(placed, logged, timestamp, given)).thenAccept(answers -> {});
  }

  private List<BucketRange> ranges(Mutation mutation, Layout layout, long now) {
    Table table = mutation.table();
    long gcGrace = TimeUnit.SECONDS.toMicros(table.shape().schema().gcGraceSeconds());
    try {
      long stamp = mutation.timestamp(timestamp);
      return mutation instanceof Mutation.Compound
          ? layout.writeUnfenced(mutation.key(), mutation.period(), stamp, now)
          : layout.write(mutation.key(), mutation.period(), stamp, now, gcGrace);
    } catch (Layout.Fenced e) {
      String problem = "the write's timestamp " + e.getMessage() + ".";
      if (sent) {
        throw new SaltpanException(table.name() + ": " + problem + " Write it anew.", null, true);
      } else if (given || mutation.timestamp(timestamp) != timestamp) {
        throw table.name().refuse(problem + " Write it with the present time.");
      }
      throw new SaltpanException(
          table.name() + ": " + problem + " Check this machine's clock.",
          null,
          call.mayHaveWritten());
    }
  }
}
