package io.saltpan.internal.facade;

import io.saltpan.Scan;
import io.saltpan.ScanPage;
import io.saltpan.internal.mapping.Mapping;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.split.ScanChecks;
import io.saltpan.internal.split.Split;
import io.saltpan.internal.split.SplitFormat;
import io.saltpan.internal.split.SplitReader;
import io.saltpan.internal.table.Table;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Implements {@link Scan} with a new {@link SplitReader} for each stream or page. */
final class DefaultScan<T> implements Scan<T> {

  private record UnmappedPage<T>(List<RawRow> rows, Optional<Split> rest, Mapping<T> mapping) {}

  private final TableHandle<T> handle;
  private final MappedTable<T> open;
  private final Table table;

  /** Null for the whole table, under the layout that holds when the reading starts. */
  private final @Nullable Split split;

  DefaultScan(TableHandle<T> handle, @Nullable Split split) {
    this.handle = handle;
    this.open = handle.open;
    this.table = open.table;
    this.split = split;
  }

  @Override
  public Stream<T> stream() {
    return RowStream.of(
        handle,
        Operation.SCAN,
        mapped -> new RowChunks<>(mapped.mapping(), reader(mapped)::nextChunk));
  }

  private SplitReader reader(MappedTable.MappingVersion<T> mapped) {
    return new SplitReader(mapped.selection(), mapped.mapping().selected(), split);
  }

  @Override
  public List<String> splits(int n) {
    return splitsCall(n).block();
  }

  @Override
  public CompletionStage<List<String>> splitsAsync(int n) {
    return splitsCall(n).async();
  }

  private UserCall<List<Split>, List<String>> splitsCall(int n) {
    return handle.newCall(
        Operation.SCAN,
        call -> {
          if (n < 1 || n > Split.MAX_SPLITS) {
            throw table.refuse(
                "a scan cannot have %d splits. Choose n from 1 to %,d."
                    .formatted(n, Split.MAX_SPLITS));
          }
          return ScanChecks.require(table, call)
              .thenCompose(unused -> table.catalog().lease(call))
              .thenApply(
                  lease ->
                      (split == null ? Split.whole(lease.layout()) : split)
                          .divide(n, table.structure()));
        },
        splits -> SplitFormat.encodeAll(table.structure(), splits));
  }

  @Override
  public Scan<T> split(String text) {
    return new DefaultScan<>(handle, SplitFormat.decode(table.structure(), text));
  }

  @Override
  public ScanPage<T> first(int k) {
    return pageCall(k).block();
  }

  @Override
  public CompletionStage<ScanPage<T>> firstAsync(int k) {
    return pageCall(k).async();
  }

  private UserCall<UnmappedPage<T>, ScanPage<T>> pageCall(int k) {
    return handle.newCall(
        Operation.SCAN,
        call -> {
          open.checkPageSize(k, "rows", ", or use stream()");
          return open.withMapping(
              call,
              mapped -> {
                SplitReader reader = reader(mapped);
                return reader
                    .nextPage(k, call)
                    .thenApply(rows -> new UnmappedPage<>(rows, reader.rest(), mapped.mapping()));
              });
        },
        this::toPage);
  }

  private ScanPage<T> toPage(UnmappedPage<T> page) {
    List<T> items = page.rows().stream().map(page.mapping()::read).toList();
    open.policies.meters().count(Meters.Event.ROW_RETURNED, items.size());
    return new ScanPage<>(
        items, page.rest().map(rest -> SplitFormat.encode(table.structure(), rest)));
  }
}
