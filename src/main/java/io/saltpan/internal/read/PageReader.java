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
import org.jspecify.annotations.Nullable;

/**
 * Reads one page in clustering order: fills it, finds out whether rows lie on either side of it,
 * and makes its cursors.
 */
final class PageReader {
  private final PageRequest request;
  private final QuerySpec read;
  private final KeyScan scan;
  private final Call call;
  private final RowSource source;

  /** In the scan's order, which leads away from the cursor. */
  private final List<RawRow> rows = new ArrayList<>();

  PageReader(PageRequest request, KeyScan scan, Call call) {
    this.request = request;
    this.read = request.read();
    this.scan = scan;
    this.call = call;
    this.source = new RowSource(scan, request.maxEmpty());
  }

  CompletableFuture<RawPage> run() {
    return Futures.repeat(this::pull)
        .thenCompose(unused -> source.lookAhead(call))
        .thenCompose(beyond -> lookBehind().thenApply(behind -> page(beyond, behind, null)))
        .exceptionally(this::pageAtLimit);
  }

  private CompletableFuture<Boolean> pull() {
    return source
        .pull(FetchSize.of(request.size() - rows.size()), call)
        .thenApply(more -> rows.addAll(more) && rows.size() < request.size());
  }

  /** A {@code before} cursor's row may be gone, so only a read shows that rows follow. */
  private CompletableFuture<LookAhead> lookBehind() {
    if (read.remainder() != null) {
      // The search that reached its limit lies that way.
      return completedFuture(LookAhead.UNKNOWN);
    }
    return read.before() && scan.from() != null
        ? new RowSource(scan.opposite(), request.maxEmpty()).lookAhead(call)
        : completedFuture(LookAhead.NOTHING);
  }

  private RawPage pageAtLimit(Throwable error) {
    SearchStoppedException stop = SearchStoppedException.orThrow(error);
    CursorPosition reached =
        rows.isEmpty() ? scan.from() : CursorPosition.after(rows.get(rows.size() - 1), scan);
    return page(
        LookAhead.UNKNOWN,
        LookAhead.UNKNOWN,
        new RawPage.LimitReached(stop.reason(), read.cursorToGoOn(reached, stop)));
  }

  private RawPage page(
      LookAhead beyond, LookAhead behind, RawPage.@Nullable LimitReached limitReached) {
    Optional<RawRow> last =
        rows.isEmpty() ? Optional.empty() : Optional.of(rows.get(rows.size() - 1));
    RawPage.Extent extent =
        new RawPage.Extent(
            last.map(this::keyOf), beyond.row().map(this::keyOf), behind.row().map(this::keyOf));
    RawPage.Cursors cursors = cursors(beyond, behind);
    if (read.before()) {
      Collections.reverse(rows);
    }
    return new RawPage(rows, cursors, call.cost(), extent, limitReached);
  }

  private RawPage.Cursors cursors(LookAhead beyond, LookAhead behind) {
    CursorPosition from = scan.from();
    // The gaps at the page's two ends: where the scan entered it, and where the scan left it.
    String near =
        cursorAt(
            rows.isEmpty()
                ? from
                : CursorPosition.beside(rows.get(0), scan.table(), scan.reversed()));
    String far =
        rows.isEmpty() ? near : cursorAt(CursorPosition.after(rows.get(rows.size() - 1), scan));
    Optional<String> onward =
        beyond.mayHaveRows() && !rows.isEmpty() ? Optional.of(far) : Optional.empty();
    boolean leadsBack = read.before() ? behind.mayHaveRows() : read.cursor() != null;
    // Rows that were counted may lie between a remainder and its position.
    boolean fromGap = from != null && read.remainder() == null;
    Optional<String> back =
        leadsBack ? Optional.of(fromGap ? cursorAt(from) : near) : Optional.empty();
    return read.before()
        ? new RawPage.Cursors(back, onward, far, near)
        : new RawPage.Cursors(onward, back, near, far);
  }

  private String cursorAt(@Nullable CursorPosition position) {
    return read.cursorAt(position).encode();
  }

  private List<ByteBuffer> keyOf(RawRow row) {
    return row.clustering(read.table().structure().clustering().size());
  }
}
