package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.index.IndexKey;
import io.saltpan.internal.index.PeriodIndex;
import io.saltpan.internal.index.PeriodListing;
import io.saltpan.internal.index.RangeDelete;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.StoredIndex;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Deletes a slice of some keys from every partition that may hold a part of it: those of all
 * periods in its range, or of the periods that the {@link PeriodIndex} lists.
 */
public final class DeleteAll {
  private static final int MAX_PARTITIONS = 100_000;
  private static final int PARTITIONS_AT_ONCE = 512;

  /** A tombstone outlasts a grace period of zero too, until it is compacted. */
  private static final int MIN_RECORD_SECONDS = 3600;

  private static final int MAX_RECORD_SECONDS = 365 * 86_400;

  private final Writer writer;
  private final Table table;
  private final List<Key> keys;
  private final Slice slice;
  private final long timestamp;
  private final Call call;

  /** Prepares to delete what was written up to a timestamp from {@link Writer#reserve}. */
  public DeleteAll(
      Writer writer, Table table, List<Key> keys, Slice slice, long timestamp, Call call) {
    this.writer = writer;
    this.table = table;
    this.keys = keys;
    this.slice = slice;
    this.timestamp = timestamp;
    this.call = call;
  }

  public CompletableFuture<Void> run() {
    // The bounds and the index of any valid lease cover every row acknowledged so far.
    return table.catalog().lease(call).thenCompose(lease -> runUnder(lease.layout()));
  }

  private CompletableFuture<Void> runUnder(Layout layout) {
    Timeline.PeriodRange periods = table.bounds().periodsToDelete(slice, layout);
    // Ordinary puts do not look for range deletes, so only real tombstones can hide later ones. A
    // generated timestamp can be ahead of the clock too, but those of later puts are then as well.
    boolean hidesLaterPuts =
        call.options().timestamp().isPresent()
            && timestamp > table.catalog().clocks().micros() + layout.settings().skewMicros();
    if (hidesLaterPuts && periods.isOpen()) {
      throw table.refuse(
          "a deleteAll with a timestamp in the future has to visit every period. Add gte(\"%s\", …)."
              .formatted(table.timeline().timeColumn()));
    }
    return hidesLaterPuts || !table.bounds().needsIndex(periods, layout)
        ? write(plan(table, keys, slice, periods, layout))
        : deleteListed(periods, layout);
  }

  /** The deletes of all periods in a range, in groups that are sent one after another. */
  public static List<List<Write>> plan(
      Table table, List<Key> keys, Slice slice, Timeline.PeriodRange periods, Layout layout) {
    return plan(
        table,
        keys,
        slice,
        LongStream.rangeClosed(periods.first(), periods.last()).iterator(),
        layout,
        MAX_PARTITIONS);
  }

  private static List<List<Write>> plan(
      Table table,
      List<Key> keys,
      Slice slice,
      Iterator<Long> periods,
      Layout layout,
      int maxPartitions) {
    List<List<Write>> groups = new ArrayList<>();
    groups.add(new ArrayList<>());
    int partitions = 0;
    while (periods.hasNext()) {
      long period = periods.next();
      if (!table.timeline().exists(period)) {
        continue;
      }
      for (Key key : keys) {
        if (partitions >= groups.size() * PARTITIONS_AT_ONCE) {
          groups.add(new ArrayList<>());
        }
        groups.get(groups.size() - 1).add(new Write(table, key, period, new Change.Delete(slice)));
        partitions += table.bucketsWith(layout.read(key, period), key, slice.fixed()).length;
      }
      if (partitions > maxPartitions) {
        throw table.refuse(
            "the range covers more than %,d partitions, the limit of one deleteAll. Delete it in narrower ranges."
                .formatted(maxPartitions));
      }
    }
    return groups;
  }

  private CompletableFuture<Void> write(List<List<Write>> groups) {
    Iterator<List<Write>> rest = groups.iterator();
    return Futures.repeat(
        () -> {
          call.restartDeadline();
          return writer
              .write(rest.next(), false, timestamp, call)
              .thenApply(unused -> rest.hasNext());
        });
  }

  private CompletableFuture<Void> deleteListed(Timeline.PeriodRange periods, Layout layout) {
    call.admit(keys.size());
    StoredIndex stored = requireNonNull(layout.index());
    PeriodIndex index = table.periodIndex();
    int ttl =
        Math.min(
            MAX_RECORD_SECONDS,
            Math.max(MIN_RECORD_SECONDS, table.currentSchema().gcGraceSeconds()));
    List<Request> records = new ArrayList<>();
    Map<Key, PeriodListing> listings = new LinkedHashMap<>();
    for (Key key : keys) {
      IndexKey hashed = IndexKey.of(stored, key);
      records.add(
          index
              .deletes()
              .record(hashed, new RangeDelete(slice, timestamp, System.currentTimeMillis()), ttl));
      listings.put(key, index.list(hashed, periods, true));
    }
    return ask(stored, records)
        .thenCompose(recorded -> Futures.repeat(() -> deleteNextPage(listings, layout)))
        .exceptionallyCompose(
            error ->
                Futures.unwrap(error) instanceof UnreadIndexException unread
                    ? doWithoutIndex(unread, periods, layout)
                    : failedFuture(error));
  }

  /** Deletes the periods in the next page of one key's listing, and says whether more are left. */
  private CompletableFuture<Boolean> deleteNextPage(
      Map<Key, PeriodListing> listings, Layout layout) {
    Key key = listings.keySet().iterator().next();
    PeriodListing listing = requireNonNull(listings.get(key));
    return ask(requireNonNull(layout.index()), List.of(listing.nextPage()))
        .thenCompose(
            answers -> {
              listing.accept(answers.get(0));
              var groups =
                  plan(
                      table,
                      List.of(key),
                      slice,
                      listing.fetched().iterator(),
                      layout,
                      Integer.MAX_VALUE);
              listing.fetched().clear();
              if (!listing.hasMorePages()) {
                listings.remove(key);
              }
              return write(groups);
            })
        .thenApply(unused -> !listings.isEmpty());
  }

  /** An entry that a delete missed would keep its rows for ever, so all replicas are asked. */
  private CompletableFuture<List<AsyncResultSet>> ask(StoredIndex stored, List<Request> requests) {
    return call.onAllReplicas(part -> table.periodIndex().sendForDelete(stored, requests, part))
        .handle(
            (answers, wrapped) -> {
              if (wrapped == null && answers.isPresent()) {
                return answers.get();
              }
              call.checkNotAborted();
              throw new UnreadIndexException(
                  table.name(), wrapped == null ? null : Futures.unwrap(wrapped));
            });
  }

  /** Visits every period, if there are few enough. */
  private CompletableFuture<Void> doWithoutIndex(
      UnreadIndexException unread, Timeline.PeriodRange periods, Layout layout) {
    List<List<Write>> groups;
    try {
      groups = periods.isOpen() ? null : plan(table, keys, slice, periods, layout);
    } catch (IllegalArgumentException tooMany) {
      groups = null;
    }
    return groups == null ? failedFuture(unread) : write(groups);
  }

  /** The period index cannot say which periods to delete. */
  private static final class UnreadIndexException extends SaltpanException {
    /** {@code cause} is null if the index has lost entries. */
    UnreadIndexException(TableName table, @Nullable Throwable cause) {
      super(table + ": " + explain(cause), cause == null ? null : cause.getCause(), true);
    }

    private static String explain(@Nullable Throwable cause) {
      if (cause == null) {
        return "its period index was emptied or dropped, so deleteAll could leave rows behind. Run indexPeriods(), or narrow the range.";
      }
      String problem =
          ErrorKind.mayPass(cause)
              ? "a deleteAll of so many periods needs every replica of the key's period index (%s) Try again when they are up, or narrow the range."
              : "a deleteAll of so many periods has to write and read the period index at consistency level ALL (%s) Or else narrow the range.";
      return problem.formatted(cause.getMessage());
    }
  }
}
