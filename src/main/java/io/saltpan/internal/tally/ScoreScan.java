package io.saltpan.internal.tally;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.RowAllowance;
import io.saltpan.internal.read.RowSizes;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Hands every score of a key to a {@link Tally}, in no order. It pages through the buckets side by
 * side, without merging them, and each round trip has a deadline of its own.
 *
 * <p>A row stays in its place when its score changes, so the scan meets each member at most once.
 * Only a resize moves rows. If one switches the key to other buckets, the scan starts again.
 *
 * <p>The server limits the tombstones that one page may pass, and expired or deleted members lie
 * between the live ones. So a step that meets the limit is tried again with shorter pages.
 */
public final class ScoreScan {
  private static final int MAX_ROWS_PER_STEP = 65_536;
  private static final int NARROW_VALUE_BYTES = 16;

  /** A scan that fetches keys of no fixed size learns their size from this many. */
  private static final int FIRST_ROWS_WITH_KEYS = 256;

  /** With more, each bucket's page would be so small that requests cost more than rows. */
  private static final int MAX_BUCKETS_PER_STEP = 32;

  /** Pages become this many times shorter at the tombstone limit. */
  private static final int SHORTENING = 8;

  /** What a scan makes of the scores. */
  public interface Tally {
    /** Whether it needs to know whose the scores of a bucket are. */
    boolean needsMembers(BucketRange range, int bucket);

    /** Takes a score, with its member's clustering values if they were needed, and else none. */
    void add(ByteBuffer score, List<ByteBuffer> member);

    /** About how much of the heap it takes. */
    default long bytes() {
      return 0;
    }

    /** Whether it has no use for more scores. */
    default boolean isFull() {
      return false;
    }
  }

  /** Runs a read under a leased layout, as often as it takes to get answers that can be trusted. */
  public interface ReadGuard {
    <T> CompletableFuture<T> read(Call call, Function<Layout, CompletableFuture<T>> read);
  }

  /** The next page of one bucket. */
  private record BucketPage(int bucket, boolean withMembers, @Nullable ByteBuffer pagingState) {}

  private final Table table;
  private final ScoreOrder order;
  private final ReadGuard guard;
  private final LazyStatement scores;
  private final LazyStatement scoresAndMembers;

  public ScoreScan(Table table, Column score, ScoreOrder order, ReadGuard guard) {
    this.table = table;
    this.order = order;
    this.guard = guard;
    this.scores = select(table, score.cql());
    this.scoresAndMembers =
        select(
            table,
            score.cql() + ", " + Column.join(table.structure().clustering(), Column::cql, ", "));
  }

  private static LazyStatement select(Table table, String selectors) {
    return table.statements().of(new SelectedColumns(table, List.of(), selectors).cql("", false));
  }

  /** Scans a key, and gives the tally that has seen all of its scores, or is full. */
  public <T extends Tally> CompletableFuture<T> run(Key key, Supplier<T> newTally, Call call) {
    Function<Layout, ScanPass<T>> start =
        layout -> new ScanPass<>(key, layout.read(key, 0), newTally.get(), call);
    // The range is only a guess until the first step has a lease.
    List<ScanPass<T>> current = new ArrayList<>(List.of(start.apply(table.layout())));
    return Futures.repeat(
            () -> {
              call.restartDeadline();
              return guard
                  .read(
                      call,
                      layout -> {
                        if (!layout.read(key, 0).equals(current.get(0).range)) {
                          current.set(0, start.apply(layout));
                        }
                        return current.get(0).fetch();
                      })
                  .thenApply(answers -> current.get(0).accept(answers))
                  .exceptionally(error -> current.get(0).shortenPages(error));
            })
        .thenApply(unused -> current.get(0).tally);
  }

  /** One pass through one range of buckets. */
  private final class ScanPass<T extends Tally> {
    private final Key key;
    private final BucketRange range;
    private final T tally;
    private final Call call;
    private final List<BucketPage> unread = new ArrayList<>();
    private final RowAllowance scoreRows = allowanceFor(List.of());
    private final RowAllowance memberRows = allowanceFor(table.structure().clustering());

    private final int maxPage = FetchSize.maxPage(table.structure().schema());

    /** The most rows of a page, which is less than {@link #maxPage} among many tombstones. */
    private int pageLimit = maxPage;

    ScanPass(Key key, BucketRange range, T tally, Call call) {
      this.key = key;
      this.range = range;
      this.tally = tally;
      this.call = call;
      for (int bucket : table.bucketsWith(range, key, List.of())) {
        unread.add(new BucketPage(bucket, tally.needsMembers(range, bucket), null));
      }
    }

    private RowAllowance allowanceOf(BucketPage page) {
      return page.withMembers() ? memberRows : scoreRows;
    }

    /** Changes nothing, since the guard may discard the answers and fetch again. */
    CompletableFuture<List<AsyncResultSet>> fetch() {
      List<BucketPage> pages = unread.subList(0, Math.min(unread.size(), MAX_BUCKETS_PER_STEP));
      int withMembers = (int) pages.stream().filter(BucketPage::withMembers).count();
      List<Request> requests = new ArrayList<>();
      long bytes = tally.bytes();
      for (BucketPage page : pages) {
        int sharing = page.withMembers() ? withMembers : pages.size() - withMembers;
        int rows = Math.max(1, Math.min(pageLimit, allowanceOf(page).rows() / sharing));
        bytes += rows * allowanceOf(page).rowBytes();
        LazyStatement select = page.withMembers() ? scoresAndMembers : scores;
        requests.add(
            new Request.Select(
                page.bucket(),
                select.bind(table.partition(key, 0, page.bucket())),
                rows,
                page.pagingState()));
      }
      return call.reserveMemory(bytes).thenCompose(unused -> call.send(requests));
    }

    /** Takes the answers to {@link #fetch}, and says whether to go on. */
    boolean accept(List<AsyncResultSet> answers) {
      List<BucketPage> following = new ArrayList<>();
      for (int i = 0; i < answers.size(); i++) {
        BucketPage page = unread.get(i);
        AsyncResultSet answer = answers.get(i);
        add(answer, allowanceOf(page));
        if (answer.hasMorePages()) {
          ByteBuffer state = answer.getExecutionInfo().getPagingState();
          following.add(new BucketPage(page.bucket(), page.withMembers(), state));
        }
      }
      unread.subList(0, answers.size()).clear();
      unread.addAll(following);
      // Slowly, since each page that is too long costs the server a read up to its limit.
      pageLimit = Math.min(maxPage, pageLimit + pageLimit / 4 + 1);
      return !unread.isEmpty() && !tally.isFull();
    }

    /** True if a failed step can be tried again with shorter pages. Throws any other error. */
    boolean shortenPages(Throwable error) {
      if (pageLimit == 1 || !ErrorKind.isTombstoneLimit(error)) {
        throw Futures.unchecked(Futures.unwrap(error));
      }
      pageLimit = Math.max(1, pageLimit / SHORTENING);
      return true;
    }

    private void add(AsyncResultSet answer, RowAllowance allowance) {
      int rows = answer.remaining();
      long bytes = 0;
      for (Row row : answer.currentPage()) {
        bytes += RawRow.bytes(row);
        ByteBuffer score = row.getBytesUnsafe(0);
        if (score != null && order.isScore(score)) {
          tally.add(score, memberOf(row));
        }
      }
      call.fetched(rows);
      allowance.recordSizes(rows, bytes);
    }
  }

  /** For rows of a score and these columns. */
  private static RowAllowance allowanceFor(List<Column> columns) {
    boolean narrow = columns.stream().allMatch(RowSizes::hasFixedSize);
    RowAllowance allowance =
        RowAllowance.perRequest(
            narrow ? MAX_ROWS_PER_STEP : FIRST_ROWS_WITH_KEYS, MAX_ROWS_PER_STEP);
    int values = columns.size() + 1;
    allowance.recordSizes(1, RawRow.bytes(values, (long) values * NARROW_VALUE_BYTES));
    return allowance;
  }

  private static List<ByteBuffer> memberOf(Row row) {
    int columns = row.size() - 1;
    if (columns == 0) {
      return List.of();
    }
    List<ByteBuffer> member = new ArrayList<>(columns);
    for (int i = 1; i <= columns; i++) {
      member.add(requireNonNull(row.getBytesUnsafe(i)));
    }
    return member;
  }
}
