package io.saltpan.internal.inspect;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.Inspection;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Integers;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.layout.Timeline;
import io.saltpan.internal.read.Chunks;
import io.saltpan.internal.read.Found;
import io.saltpan.internal.read.Read;
import io.saltpan.internal.read.Scan;
import io.saltpan.internal.read.SearchLimitException;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Template;
import io.saltpan.internal.schema.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Counts a key's rows in the order that a read merges them, newest first, so that a count which
 * stops early is still fair to every bucket. Then it looks into the buckets that reads pass over.
 */
public final class Inspector {
  private static final int STRAY_ROWS_PER_BUCKET = 100;
  private static final int BUCKETS_AT_ONCE = 64;

  private final Table table;
  private final Key key;
  private final Scan scan;
  private final Tally tally;
  private final Ring ring;
  private final long maxRows;
  private final LongConsumer progress;
  private boolean complete = true;

  /** Prepares to inspect the one key of {@code read}. Blocks. */
  public Inspector(CqlSession session, Read read, long maxRows, LongConsumer progress) {
    this.table = read.table();
    if (read.keys().size() > 1 || read.cursor() != null) {
      throw table
          .name()
          .refuse("inspect takes one key and no cursor. Inspect each key on its own.");
    }
    this.key = read.keys().get(0);
    this.maxRows = maxRows;
    this.progress = progress;
    this.scan = scanOf(read);
    long last =
        Math.min(scan.periods().apply(table.layout()).last(), table.timeline().currentPeriod());
    this.tally = new Tally(table, key, last);
    this.ring = new Ring(session, table.shape());
  }

  /** Where a read would be refused for want of a lower bound, this takes the last two periods. */
  private Scan scanOf(Read read) {
    Timeline timeline = table.timeline();
    var slice = read.restrictions().slice(table);
    Function<Layout, Timeline.Span> periods =
        layout -> table.bounds().periodsOrLastTwo(slice, layout);
    boolean newestLast = timeline.hasTimes() && !table.order(false).descending(0);
    return new Scan(Tally.selection(table), read.keys(), slice, periods, newestLast, null);
  }

  public CompletableFuture<Inspection> run(int maxEmpty, Call call) {
    Chunks chunks = new Chunks(scan, maxEmpty);
    return Futures.repeat(() -> Futures.start(() -> chunks.next(call)).handle(this::count))
        .thenCompose(unused -> findStrays(call))
        .thenApply(unused -> new Report(table, key, tally, ring).make(complete));
  }

  private boolean count(List<Found> rows, @Nullable Throwable error) {
    if (error != null) {
      if (!(Futures.unwrap(error) instanceof SearchLimitException)) {
        throw Futures.unchecked(Futures.unwrap(error));
      }
      complete = false;
      return false;
    }
    Layout layout = table.layout();
    for (Found found : rows) {
      if (tally.rows() == maxRows) {
        complete = false;
        break;
      }
      tally.add(found.row(), layout);
    }
    progress.accept(tally.rows());
    return complete && !rows.isEmpty();
  }

  /** Looks where a client with another count would have written, in the newest period. */
  private CompletableFuture<Void> findStrays(Call call) {
    Shape shape = table.shape();
    Layout layout = table.layout();
    if (shape.bucket().isEmpty() || layout.move() != null) {
      return Futures.done();
    }
    long period = tally.newestPeriod();
    BucketRange range = layout.read(key, period);
    long first = Math.min(0, layout.rules().ranges().mapToLong(BucketRange::first).min().orElse(0));
    Template select =
        table.templates().of(scan.selection().cql(scan.slice().cql(shape.clustering()), false));
    List<Request.Read> probes = new ArrayList<>();
    LongStream.rangeClosed(first, first + BucketRange.MAX_COUNT)
        .filter(
            bucket -> !range.contains(bucket) && Integers.fits(shape.bucket().get().type(), bucket))
        .forEach(
            bucket -> {
              var values =
                  Shape.concat(table.partition(key, period, (int) bucket), scan.slice().values());
              probes.add(
                  new Request.Read((int) bucket, select.bind(values), STRAY_ROWS_PER_BUCKET, null));
            });
    return Futures.repeat(
        () -> {
          List<Request.Read> next = probes.subList(0, Math.min(BUCKETS_AT_ONCE, probes.size()));
          List<Request.Read> wave = List.copyOf(next);
          next.clear();
          call.restartDeadline();
          return call.send(wave)
              .thenApply(
                  answers -> {
                    probes.addAll(addStrays(wave, answers, layout));
                    return !probes.isEmpty();
                  });
        });
  }

  /** Counts the probes' rows, and returns the probes that go on after a short page. */
  private List<Request.Read> addStrays(
      List<Request.Read> probes, List<AsyncResultSet> answers, Layout layout) {
    List<Request.Read> further = new ArrayList<>();
    for (int i = 0; i < probes.size(); i++) {
      AsyncResultSet answer = answers.get(i);
      int rowsLeft = probes.get(i).pageSize() - answer.remaining();
      answer.currentPage().forEach(row -> tally.add(row, layout));
      if (answer.hasMorePages() && rowsLeft > 0) {
        further.add(probes.get(i).after(answer, rowsLeft));
      } else {
        complete &= !answer.hasMorePages();
      }
    }
    return further;
  }
}
