package io.saltpan.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.CallOptions;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads one page of a query, and makes its cursors. Two that are equal can share their work.
 *
 * @param maxEmpty how many empty partitions it may search
 * @param arrangement chooses the page among the rows of {@code read}, or null for the first ones
 */
public record PageRequest(
    QuerySpec read,
    int size,
    int maxEmpty,
    CallOptions options,
    @Nullable Arrangement arrangement) {

  /**
   * Reads a page in another order than the clustering key's, as a ranking does. Two that give the
   * same page must be equal.
   */
  public interface Arrangement {
    CompletableFuture<RawPage> read(int size, Call call);
  }

  public CompletableFuture<RawPage> fetch(Call call) {
    return fetch(read.scan(), call);
  }

  /** As {@link #fetch(Call)}, where {@code scan} is that of {@link #read}. */
  public CompletableFuture<RawPage> fetch(KeyScan scan, Call call) {
    call.admit(scan.width());
    return arrangement == null ? fetchInOrder(scan, call) : arrangement.read(size, call);
  }

  /** Fills the page, and then finds out whether rows lie on either side of it. */
  private CompletableFuture<RawPage> fetchInOrder(KeyScan scan, Call call) {
    RowSource source = new RowSource(scan, maxEmpty);
    List<RawRow> rows = new ArrayList<>();
    return Futures.repeat(
            () ->
                source
                    .pull(FetchSize.of(size - rows.size()), call)
                    .thenApply(more -> rows.addAll(more) && rows.size() < size))
        .thenCompose(unused -> source.anyRemaining(call))
        .thenCompose(
            beyond ->
                findRowBehind(scan, call)
                    .thenApply(behind -> page(scan, rows, beyond, behind, call)));
  }

  /** A {@code before} cursor's row may be gone, so only a read shows that rows follow. */
  private CompletableFuture<Optional<RawRow>> findRowBehind(KeyScan scan, Call call) {
    return read.before()
        ? new RowSource(scan.opposite(), maxEmpty).anyRemaining(call)
        : completedFuture(Optional.empty());
  }

  private RawPage page(
      KeyScan scan,
      List<RawRow> rows,
      Optional<RawRow> beyond,
      Optional<RawRow> behind,
      Call call) {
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
    return row.clustering(read.table().structure().clustering().size());
  }
}
