package io.saltpan.internal.inspect;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.type.DataType;
import io.saltpan.Inspection;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.read.ChunkReader;
import io.saltpan.internal.read.KeyScan;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.SearchStoppedException;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request.Select;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a key's rows to report how they are spread over buckets and nodes. It counts them in merged
 * order, newest first, so that a count which stops early is still fair to every bucket. Then it
 * looks for stray rows in the buckets that reads skip.
 */
public final class Inspector {
  private static final int STRAY_ROWS_PER_BUCKET = 100;
  private static final int BUCKETS_AT_ONCE = 64;

  private final Table table;
  private final Key key;
  private final KeyScan scan;
  private final RowCounts counts;
  private final InspectionReport report;
  private final long maxRows;
  private final LongConsumer progress;
  private boolean complete = true;

  /** Prepares to inspect the one key of {@code read}. Blocks. */
  public Inspector(CqlSession session, QuerySpec read, long maxRows, LongConsumer progress) {
    this.table = read.table();
    if (read.keys().size() > 1 || read.cursor() != null) {
      throw table.refuse("inspect takes one key and no cursor. Inspect each key on its own.");
    }
    this.key = read.keys().get(0);
    this.maxRows = maxRows;
    this.progress = progress;
    this.scan = scanOf(read);
    long last =
        Math.min(scan.periods().apply(table.layout()).last(), table.timeline().currentPeriod());
    this.counts = new RowCounts(table, key, last);
    this.report = new InspectionReport(session, table, key, counts);
  }

  /** Where a read would be refused for want of a lower bound, this takes the last two periods. */
  private KeyScan scanOf(QuerySpec read) {
    Timeline timeline = table.timeline();
    var slice = read.slice();
    Function<Layout, Timeline.PeriodRange> periods =
        layout -> table.bounds().periodsOrLastTwo(slice, layout);
    boolean newestLast = timeline.hasTimes() && !table.order(false).descending(0);
    return new KeyScan(RowCounts.selection(table), read.keys(), slice, periods, newestLast, null);
  }

  public CompletableFuture<Inspection> run(int maxEmpty, Call call) {
    ChunkReader chunks = new ChunkReader(scan, maxEmpty);
    return Futures.repeat(() -> Futures.start(() -> chunks.next(call)).handle(this::count))
        .thenCompose(unused -> findStrays(call))
        .thenApply(unused -> report.make(complete, periodsSearched()));
  }

  /** From now, or from the end of the range, back to its start or to where the count stopped. */
  private long periodsSearched() {
    Timeline.PeriodRange range = scan.periods().apply(table.layout());
    long first =
        counts.rows() >= maxRows ? Math.max(range.first(), counts.oldestPeriod()) : range.first();
    return Math.min(range.last(), table.timeline().currentPeriod()) - first + 1;
  }

  private boolean count(List<RawRow> rows, @Nullable Throwable error) {
    if (error != null) {
      if (!(Futures.unwrap(error) instanceof SearchStoppedException)) {
        throw Futures.unchecked(Futures.unwrap(error));
      }
      complete = false;
      return false;
    }
    Layout layout = table.layout();
    for (RawRow raw : rows) {
      if (counts.rows() == maxRows) {
        complete = false;
        break;
      }
      counts.add(raw.row(), layout);
    }
    progress.accept(counts.rows());
    return complete && !rows.isEmpty();
  }

  /** Reads the newest period's unused buckets, where a misconfigured client would write. */
  private CompletableFuture<Void> findStrays(Call call) {
    KeyStructure structure = table.structure();
    Layout layout = table.layout();
    if (structure.bucket().isEmpty() || layout.resize() != null) {
      return Futures.done();
    }
    long period = counts.newestPeriod();
    BucketRange range = layout.read(key, period);
    long first =
        Math.min(0, layout.baseRanges().ranges().mapToLong(BucketRange::first).min().orElse(0));
    LazyStatement select =
        table
            .statements()
            .of(scan.selection().cql(scan.slice().cql(structure.clustering()), false));
    List<Select> probes = new ArrayList<>();
    DataType bucketType = structure.bucket().get().type();
    for (long number = first; number <= first + BucketRange.MAX_COUNT; number++) {
      if (!range.contains(number) && IntegerValues.fits(bucketType, number)) {
        int bucket = (int) number;
        var values =
            KeyStructure.concat(table.partition(key, period, bucket), scan.slice().values());
        probes.add(new Select(bucket, select.bind(values), STRAY_ROWS_PER_BUCKET, null));
      }
    }
    return Futures.repeat(() -> sendSome(probes, layout, call));
  }

  /** Sends the next probes and counts their rows, and says whether any are left. */
  private CompletableFuture<Boolean> sendSome(List<Select> probes, Layout layout, Call call) {
    List<Select> next = probes.subList(0, Math.min(BUCKETS_AT_ONCE, probes.size()));
    List<Select> sent = List.copyOf(next);
    next.clear();
    call.restartDeadline();
    return call.send(sent)
        .thenApply(
            answers -> {
              for (int i = 0; i < sent.size(); i++) {
                AsyncResultSet answer = answers.get(i);
                int rowsLeft = sent.get(i).pageSize() - answer.remaining();
                answer.currentPage().forEach(row -> counts.add(row, layout));
                // A probe goes on after a short page.
                if (answer.hasMorePages() && rowsLeft > 0) {
                  probes.add(sent.get(i).after(answer, rowsLeft));
                } else {
                  complete &= !answer.hasMorePages();
                }
              }
              return !probes.isEmpty();
            });
  }
}
