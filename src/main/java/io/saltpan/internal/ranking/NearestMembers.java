package io.saltpan.internal.ranking;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.KeyScan;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Fills {@link TopK}s under one layout. It reads the side table's entries outward from a gap,
 * fetches their members' rows, and stops once it has passed the page's farthest member.
 *
 * <p>That finds every member whose entry lies within the page. A member with a loose ceiling may
 * have its entry above the page's best score. The few possible ceilings follow from that score, and
 * are looked up: first on the way down, where the gap gives the score, and last on the way up.
 */
final class NearestMembers {
  /** Bounds the entries and members that are fetched at once. */
  private static final int MAX_BATCH = 4096;

  /** Batches of entries grow fast, since each ends with a costly fetch of members. */
  private static final int GROWTH = 4;

  private final RankingQuery query;
  private final RankingSideTable side;
  private final KeyScan allEntries;
  private final Key key;
  private final Layout layout;
  private final Call call;

  /** Each is offered every member that is fetched, so that none need be fetched for both. */
  private final List<TopK> pages;

  /** The canonical clustering values of a member that belongs in none of the pages, or empty. */
  private final List<ByteBuffer> excluded;

  /** The ceilings all of whose loose entries have been read. */
  private final Set<ByteBuffer> looseRead = new HashSet<>();

  NearestMembers(
      RankingQuery query,
      Key key,
      List<TopK> pages,
      List<ByteBuffer> excluded,
      Layout layout,
      Call call) {
    this.query = query;
    this.side = query.side;
    this.allEntries = query.entriesOf(key).scan();
    this.key = key;
    this.pages = pages;
    this.excluded = excluded;
    this.layout = layout;
    this.call = call;
  }

  /** Fills the pages, one after another. */
  CompletableFuture<Void> run() {
    CompletableFuture<Void> filled = Futures.done();
    for (TopK page : pages) {
      filled = filled.thenCompose(unused -> fill(page));
    }
    return filled;
  }

  private CompletableFuture<Void> fill(TopK page) {
    EntryWalk walk = new EntryWalk(page);
    if (page.upward) {
      // A walk that did not fill the page has read every entry above the gap.
      return walk.run()
          .thenCompose(
              unused ->
                  page.isFull() && page.size > 0
                      ? readLoose(
                          spanning(page.farthest()).stream().filter(walk::mayHaveLeft).toList())
                      : Futures.done());
    }
    List<ByteBuffer> ceilings = page.gap == null ? List.of() : spanning(page.gap.clustering());
    // Where any member will do, the walk nearly always finds one, and for less.
    return page.size == 0
        ? walk.run().thenCompose(unused -> page.isFull() ? Futures.done() : readLoose(ceilings))
        : readLoose(ceilings).thenCompose(unused -> walk.run());
  }

  private List<ByteBuffer> spanning(List<ByteBuffer> position) {
    return side.grid.spanning(RankingSideTable.ceiling(position).value());
  }

  private CompletableFuture<Void> readLoose(List<ByteBuffer> ceilings) {
    List<ByteBuffer> unread = ceilings.stream().filter(one -> !looseRead.contains(one)).toList();
    if (unread.isEmpty()) {
      return Futures.done();
    }
    return PartitionPager.all(
            most -> looseReads(MemberLookup.chunks(unread, most)),
            call,
            answers ->
                fetchMembers(
                    answers.stream()
                        .flatMap(answer -> answer.rows().stream())
                        .map(row -> side.entry(key, row))
                        .toList()))
        .thenRun(() -> looseRead.addAll(unread));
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

  private CompletableFuture<Void> fetchMembers(List<SideTableEntry> entries) {
    List<SideTableEntry> unread = new ArrayList<>(entries);
    unread.removeIf(
        entry -> entry.ceiling().loose() && looseRead.contains(entry.ceiling().value()));
    // The members of earlier batches are all that shows how large these will be.
    long kept = pages.stream().mapToLong(TopK::bytes).sum();
    int count = pages.stream().mapToInt(TopK::count).sum();
    return call.reserveMemory(kept + kept / Math.max(1, count) * unread.size())
        .thenCompose(unused -> query.members.ofEntries(unread, call))
        .thenAccept(members -> members.forEach(this::offer));
  }

  /** A member whose score changes meanwhile may be seen on both sides, and stays on the first. */
  private void offer(RankedMember found) {
    for (TopK page : pages) {
      if (page.has(found.member())) {
        return;
      }
    }
    if (!found.member().identity().equals(excluded)) {
      pages.forEach(page -> page.offer(found));
    }
  }

  /** Reads the entries from one page's gap outward, in batches. */
  private final class EntryWalk {
    private final TopK page;
    private final RowSource source;
    private int entriesRead;

    /** The farthest entry that has been taken. */
    private @Nullable SideTableEntry last;

    EntryWalk(TopK page) {
      KeyScan scan = page.upward ? allEntries.opposite() : allEntries;
      this.page = page;
      this.source = new RowSource(scan.startingAt(page.gap), Integer.MAX_VALUE);
    }

    CompletableFuture<Void> run() {
      return page.size == 0 && page.isFull() ? Futures.done() : Futures.repeat(this::readBatch);
    }

    /** Whether a walk upward may have left loose entries of a ceiling unread. */
    boolean mayHaveLeft(ByteBuffer ceiling) {
      return last == null || !query.order.isBetter(last.ceiling().value(), ceiling);
    }

    /** Takes some more entries, and says whether to go on. */
    private CompletableFuture<Boolean> readBatch() {
      // Read some extra, since a few entries with loose ceilings belong to members below the page.
      int wanted = Math.min(MAX_BATCH, Math.max((page.size + 1) * 9 / 8 + 1, GROWTH * entriesRead));
      List<SideTableEntry> entries = new ArrayList<>();
      return Futures.repeat(() -> pull(entries, wanted))
          .thenCompose(unused -> fetchMembers(entries))
          .thenApply(
              unused -> {
                entriesRead += entries.size();
                return entries.size() == wanted && !page.endsBy(entries.get(wanted - 1));
              });
    }

    /** Adds the next entries that lie within the page, and says whether to pull again. */
    private CompletableFuture<Boolean> pull(List<SideTableEntry> entries, int wanted) {
      return source
          .pull(FetchSize.of(wanted - entries.size()), call)
          .thenApply(
              rows -> {
                for (RawRow raw : rows) {
                  SideTableEntry entry = side.entry(key, raw.row());
                  if (page.endsBy(entry)) {
                    return false;
                  }
                  entries.add(entry);
                  last = entry;
                }
                return !rows.isEmpty() && entries.size() < wanted;
              });
    }
  }
}
