package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.KeyScan;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads one page of a ranking under one layout. It reads the side table's entries best first,
 * fetches their members' rows, and stops once the page's last member ranks above all unread
 * entries.
 *
 * <p>A page after a cursor can have members whose loose ceilings lie above the cursor. The few
 * possible ceilings follow from the cursor's score, and are looked up first.
 */
final class RankingPageReader {
  /** Bounds the entries and members that are fetched at once. */
  private static final int MAX_BATCH = 4096;

  /** Batches of entries grow fast, since each ends with a costly fetch of members. */
  private static final int GROWTH = 4;

  private final RankingQuery query;
  private final RankingSideTable side;
  private final QuerySpec read;
  private final Key key;
  private final Layout layout;
  private final Call call;
  private final TopK best;
  private final RowSource source;
  private int entriesRead;

  /** Prepares a page of {@code size} members. {@code read} selects the side table's entries. */
  RankingPageReader(RankingQuery query, QuerySpec read, int size, Layout layout, Call call) {
    this.query = query;
    this.side = query.side;
    this.read = read;
    this.key = read.keys().get(0);
    this.layout = layout;
    this.call = call;
    KeyScan scan = read.scan();
    this.best = new TopK(side, size, scan.from());
    this.source = new RowSource(scan, Integer.MAX_VALUE);
  }

  CompletableFuture<RawPage> run() {
    return readSpanning()
        .thenCompose(unused -> Futures.repeat(this::readBatch))
        .thenApply(unused -> page());
  }

  private CompletableFuture<Void> readSpanning() {
    if (best.after == null) {
      return Futures.done();
    }
    List<ByteBuffer> ceilings =
        side.grid.spanning(RankingSideTable.ceiling(best.after.clustering()).value());
    return PartitionPager.all(
        most -> looseReads(MemberLookup.chunks(ceilings, most)),
        call,
        pages ->
            fetchMembers(
                pages.stream().flatMap(page -> page.rows().stream()).map(this::entry).toList()));
  }

  /** Asks each bucket for its loose entries under each list of ceilings. */
  private List<PartitionPager> looseReads(List<List<ByteBuffer>> lists) {
    int[] buckets = side.table.bucketsWith(layout.read(key, 0), key, List.of());
    List<PartitionPager> reads = new ArrayList<>();
    for (int bucket : buckets) {
      Partition partition = new Partition(side.table.partition(key, 0, bucket));
      for (List<ByteBuffer> ceilings : lists) {
        int pageSize = Math.max(1, MAX_BATCH / (buckets.length * lists.size()));
        reads.add(PartitionPager.of(side.table, partition, side.looseEntries, ceilings, pageSize));
      }
    }
    return reads;
  }

  /** Takes some more entries, and says whether to go on. */
  private CompletableFuture<Boolean> readBatch() {
    // Read some extra, since a few entries with loose ceilings belong to members below the page.
    int wanted = Math.min(MAX_BATCH, Math.max(best.missing() * 9 / 8 + 1, GROWTH * entriesRead));
    List<SideTableEntry> entries = new ArrayList<>();
    return Futures.repeat(() -> pull(entries, wanted))
        .thenCompose(unused -> fetchMembers(entries))
        .thenApply(
            unused -> {
              entriesRead += entries.size();
              return entries.size() == wanted && !best.isSettledAt(entries.get(wanted - 1));
            });
  }

  /** Adds the next entries that could change the page, and says whether to pull again. */
  private CompletableFuture<Boolean> pull(List<SideTableEntry> entries, int wanted) {
    return source
        .pull(FetchSize.of(wanted - entries.size()), call)
        .thenApply(
            rows -> {
              for (RawRow raw : rows) {
                SideTableEntry entry = entry(raw.row());
                if (best.isSettledAt(entry)) {
                  return false;
                }
                entries.add(entry);
              }
              return !rows.isEmpty() && entries.size() < wanted;
            });
  }

  private SideTableEntry entry(Row row) {
    return side.entry(key, row);
  }

  private CompletableFuture<Void> fetchMembers(List<SideTableEntry> entries) {
    List<Member> members = entries.stream().map(SideTableEntry::member).toList();
    // The members of earlier batches are all that shows how large these will be.
    long kept = best.bytes();
    return call.reserveMemory(kept + kept / Math.max(1, best.count()) * members.size())
        .thenCompose(unused -> query.members.find(members, call, row -> row))
        .thenAccept(
            rows -> {
              List<SideTableEntry> suspects = new ArrayList<>();
              for (SideTableEntry entry : entries) {
                if (!offer(entry, rows.get(entry.member()))) {
                  suspects.add(entry);
                }
              }
              query.cleaner.offer(suspects, call.options());
            });
  }

  /** Offers an entry's member for the page, and says whether the entry is of its latest write. */
  private boolean offer(SideTableEntry entry, @Nullable Row row) {
    ByteBuffer score = row == null ? null : row.getBytesUnsafe(query.scoreAt);
    if (row == null || score == null || !side.grid.isScore(score)) {
      return false;
    }
    best.offer(entry.member(), score, row);
    return row.getLong(row.size() - 1) <= entry.timestamp();
  }

  private RawPage page() {
    String end = cursorAt(best.gapBelow());
    RawPage.Cursors cursors =
        new RawPage.Cursors(
            best.end().map(rank -> end), Optional.empty(), cursorAt(best.gapAbove()), end);
    // With no extent, any write to the key drops a cached page.
    RawPage.Extent all = new RawPage.Extent(Optional.empty(), Optional.empty(), Optional.empty());
    return new RawPage(best.page(), cursors, call.cost(), all, null);
  }

  /** The first version of Saltpan would take the gap above a member for the one below it. */
  private String cursorAt(@Nullable CursorPosition gap) {
    Cursor cursor = read.cursorAt(gap);
    return (gap == null || gap.past() ? cursor : cursor.inLatestVersion()).encode();
  }
}
