package io.saltpan.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Reads one page of a query, and finds out whether rows lie on either side of it. */
public final class PageReader {
  private final QuerySpec read;
  private final KeyScan scan;
  private final int size;
  private final int maxEmpty;
  private final Call call;
  private final List<RawRow> rows = new ArrayList<>();

  /** A reader of {@code size} rows, where {@code scan} is that of {@code read}. */
  public PageReader(QuerySpec read, KeyScan scan, int size, int maxEmpty, Call call) {
    this.read = read;
    this.scan = scan;
    this.size = size;
    this.maxEmpty = maxEmpty;
    this.call = call;
  }

  public CompletableFuture<RawPage> read() {
    RowSource source = new RowSource(scan, maxEmpty);
    CompletableFuture<Optional<RawRow>> beyond =
        Futures.repeat(() -> fill(source)).thenCompose(unused -> source.witness(call));
    // The row that a cursor came from may be gone, so only looking shows that something follows.
    return beyond.thenCompose(
        more ->
            read.before()
                ? new RowSource(scan.turned(), maxEmpty)
                    .witness(call)
                    .thenApply(behind -> page(more, behind))
                : completedFuture(page(more, Optional.empty())));
  }

  private CompletableFuture<Boolean> fill(RowSource source) {
    return source
        .pull(FetchSize.of(size - rows.size()), call)
        .thenApply(more -> rows.addAll(more) && rows.size() < size);
  }

  private RawPage page(Optional<RawRow> beyond, Optional<RawRow> behind) {
    Optional<RawRow> last =
        rows.isEmpty() ? Optional.empty() : Optional.of(rows.get(rows.size() - 1));
    Optional<String> onward =
        last.filter(row -> beyond.isPresent())
            .map(row -> read.cursorAt(CursorPosition.after(row, scan)));
    Optional<String> back =
        Optional.ofNullable(scan.from())
            .filter(from -> !read.before() || behind.isPresent())
            .map(read::cursorAt);
    RawPage.Extent extent =
        new RawPage.Extent(last.map(this::keyOf), beyond.map(this::keyOf), behind.map(this::keyOf));
    if (read.before()) {
      Collections.reverse(rows);
      return new RawPage(rows, back, onward, call.cost(), extent);
    }
    return new RawPage(rows, onward, back, call.cost(), extent);
  }

  private List<ByteBuffer> keyOf(RawRow row) {
    return row.clustering(scan.table().structure().clustering().size());
  }
}
