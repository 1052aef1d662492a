package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.KeyScan;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads one page under one layout. It goes down the index, fetches the members that it meets, and
 * stops once the page's last member ranks above all entries that are left.
 *
 * <p>A page below a cursor also has members whose entries lie above it. Their few possible ceilings
 * follow from the cursor's score, and are looked up first.
 */
final class RankingPageReader {
  /** Bounds the entries and members that are fetched at once. */
  private static final int MAX_STRIDE = 4096;

  /** Strides grow fast, since each ends with a fetch of members, which is the costly part. */
  private static final int GROWTH = 4;

  private final RankingQuery reader;
  private final RankingSideTable index;
  private final QuerySpec read;
  private final KeyScan scan;
  private final Key key;
  private final Layout layout;
  private final Call call;
  private final TopK leaders;
  private final RowSource source;
  private int taken;

  /** A descent of {@code size} members, where {@code read} is on the index's entries. */
  RankingPageReader(RankingQuery reader, QuerySpec read, int size, Layout layout, Call call) {
    this.reader = reader;
    this.index = reader.index;
    this.read = read;
    this.scan = read.scan();
    this.key = read.keys().get(0);
    this.layout = layout;
    this.call = call;
    CursorPosition from = scan.from();
    this.leaders = new TopK(index, size, from == null ? null : from.clustering());
    this.source = new RowSource(scan, Integer.MAX_VALUE);
  }

  CompletableFuture<RawPage> run() {
    CursorPosition from = scan.from();
    return (from == null
            ? Futures.done()
            : takeSpanning(RankingSideTable.ceiling(from.clustering()).value()))
        .thenCompose(unused -> Futures.repeat(this::stride))
        .thenApply(unused -> page());
  }

  private CompletableFuture<Void> takeSpanning(ByteBuffer score) {
    List<ByteBuffer> ceilings = index.scale.spanning(score);
    return MultiPartitionRead.all(
        most -> askForLoose(MemberLookup.chunks(ceilings, most)),
        call,
        pages ->
            take(pages.stream().flatMap(page -> page.rows().stream()).map(this::entry).toList()));
  }

  /** Asks each bucket for its loose entries under each list of ceilings. */
  private List<MultiPartitionRead> askForLoose(List<List<ByteBuffer>> lists) {
    int[] buckets = index.side.bucketsWith(layout.read(key, 0), key, List.of());
    List<MultiPartitionRead> asks = new ArrayList<>();
    for (int bucket : buckets) {
      Partition partition = new Partition(index.side.partition(key, 0, bucket));
      for (List<ByteBuffer> ceilings : lists) {
        LazyStatement.WithValues select = index.looseEntries(partition, ceilings);
        int pageSize = Math.max(1, MAX_STRIDE / (buckets.length * lists.size()));
        asks.add(MultiPartitionRead.of(index.side, partition, select, ceilings.size(), pageSize));
      }
    }
    return asks;
  }

  /** Takes some more entries, and says whether to go on. */
  private CompletableFuture<Boolean> stride() {
    // Headroom lets a few members from below the page in among its entries.
    int wanted = Math.min(MAX_STRIDE, Math.max(leaders.missing() * 9 / 8 + 1, GROWTH * taken));
    List<SideTableEntry> entries = new ArrayList<>();
    return Futures.repeat(() -> pull(entries, wanted))
        .thenCompose(unused -> take(entries))
        .thenApply(
            unused -> {
              taken += entries.size();
              return entries.size() == wanted && !leaders.areSettledAt(entries.get(wanted - 1));
            });
  }

  /** Adds the next entries that could change the page, and says whether to pull again. */
  private CompletableFuture<Boolean> pull(List<SideTableEntry> entries, int wanted) {
    return source
        .pull(FetchSize.of(wanted - entries.size()), call)
        .thenApply(
            rows -> {
              for (RawRow found : rows) {
                SideTableEntry entry = entry(found.row());
                if (leaders.areSettledAt(entry)) {
                  return false;
                }
                entries.add(entry);
              }
              return !rows.isEmpty() && entries.size() < wanted;
            });
  }

  private SideTableEntry entry(Row row) {
    return index.entry(key, row);
  }

  private CompletableFuture<Void> take(List<SideTableEntry> entries) {
    return reader
        .members
        .find(entries.stream().map(SideTableEntry::member).toList(), call)
        .thenAccept(
            rows -> {
              List<SideTableEntry> suspects = new ArrayList<>();
              for (SideTableEntry entry : entries) {
                if (!offer(entry, rows.get(entry.member()))) {
                  suspects.add(entry);
                }
              }
              reader.sweeper.offer(suspects, call.options());
            });
  }

  /** Offers an entry's member for the page, and says whether the entry is of its latest write. */
  private boolean offer(SideTableEntry entry, @Nullable Row row) {
    ByteBuffer score = row == null ? null : row.getBytesUnsafe(reader.scoreAt);
    if (row == null || score == null || !index.scale.isScore(score)) {
      return false;
    }
    leaders.offer(entry.member(), score, row);
    return row.getLong(row.size() - 1) <= entry.written();
  }

  private RawPage page() {
    Optional<String> next =
        leaders.end().map(rank -> read.cursorAt(new CursorPosition(rank, 0, 0, /* past= */ true)));
    // With no extent, any write to the key drops a cached page.
    RawPage.Extent all = new RawPage.Extent(Optional.empty(), Optional.empty(), Optional.empty());
    return new RawPage(leaders.page(), next, Optional.empty(), call.cost(), all);
  }
}
