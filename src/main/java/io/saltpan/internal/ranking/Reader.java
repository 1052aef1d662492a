package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNull;

import io.saltpan.InvalidCursorException;
import io.saltpan.internal.cache.PageRequest;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Lease;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.Read;
import io.saltpan.internal.read.Restrictions;
import io.saltpan.internal.read.Selection;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads a ranking's pages, as rows of the user's table. */
public final class Reader {
  final Index index;
  final Sweeper sweeper;

  /** Gives the columns that were asked for, then the score if they lack it, then its write time. */
  final Lookup members;

  final int scoreAt;
  private final Coverage coverage;

  /** The page below a cursor, or at the top. A cursor is a rank's position in the index. */
  private record Below(Reader reader, Read entries) implements PageRequest.Arrangement {
    @Override
    public CompletableFuture<RawPage> read(int size, Call call) {
      return reader.read(entries, size, call);
    }
  }

  Reader(Index index, List<Column> selected, Coverage coverage, Sweeper sweeper) {
    List<Column> columns =
        selected.contains(index.score) ? selected : Shape.concat(selected, List.of(index.score));
    String selectors =
        Column.join(columns, Column::cql, ", ") + ", WRITETIME(" + index.score.cql() + ")";
    String head = new Selection(index.main, selectors).cql("", false);
    this.index = index;
    this.sweeper = sweeper;
    this.members = new Lookup(index.main, index.main.templates(), head);
    this.scoreAt = columns.indexOf(index.score);
    this.coverage = coverage;
  }

  /** The order of a key's members, from a cursor unless that is null. Refuses a foreign cursor. */
  public PageRequest.Arrangement below(Key key, @Nullable Cursor cursor) {
    Read entries = Read.of(index.entries, key).where(new Restrictions.Equal(0, Index.TRUE));
    if (cursor == null) {
      return new Below(this, entries);
    }
    Read rest = entries.at(cursor, false);
    if (!index.isRank(requireNonNull(rest.scan().from()).clustering())) {
      throw new InvalidCursorException(
          index.main.name() + ": the cursor holds no rank. Pass one from a page of this query.");
    }
    return new Below(this, rest);
  }

  private CompletableFuture<RawPage> read(Read entries, int size, Call call) {
    return coverage
        .require(call)
        .thenCompose(
            unused ->
                Lease.under(
                    () -> index.main.layouts().lease(call),
                    Lease::isValid,
                    lease -> new Descent(this, entries, size, lease.layout(), call).run()));
  }
}
