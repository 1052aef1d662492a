package io.saltpan.internal.scan;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Guardrail;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Lists the partitions of a table that have a live row, once each and in token order.
 *
 * <p>The server fails a request that passes too many tombstones, in all of its partitions together.
 * Such a request is replaced by several, each for a part of its tokens. If a narrow span of tokens
 * still fails, one partition is probably to blame, and the span is read in clustering ranges.
 */
public final class PartitionLister {
  private static final int PAGE = 512;

  /**
   * A partition that was found.
   *
   * @param firstClustering the first clustering value of one of its live rows, if there is one
   */
  public record Listed(Partition partition, @Nullable ByteBuffer firstClustering) {}

  /**
   * What one query covers.
   *
   * @param tokens null for all from the starting partition on, which works with any partitioner
   * @param endsSpan whether no later query has the same tokens
   */
  private record Area(@Nullable TokenSpan tokens, ClusteringRange rows, boolean endsSpan) {}

  private final CopySource source;
  private final TableSchema schema;
  private final @Nullable Partition from;
  private final ClusteringRange allRows;

  /**
   * The rows that the caller needs. A query is limited to them only after it met the tombstone
   * limit: a guardrail may forbid ALLOW FILTERING, and one such request could pass the whole table.
   */
  private final ClusteringRange wantedRows;

  /** The queries still to run, in order. A key's length limits how often they can be split. */
  private final List<Area> unread = new ArrayList<>();

  private @Nullable ByteBuffer pagingState;

  /** What the clustering ranges of one narrow span have found so far, in no order. */
  private final Map<Partition, Listed> collected = new LinkedHashMap<>();

  /** A failed query resumes at this token and not after it, since partitions can share a token. */
  private long lastToken;

  private final Set<Partition> returnedAtLastToken = new HashSet<>();

  /**
   * Prepares a listing, and sends nothing yet. The source's prefix is ignored: a partition without
   * such rows may still have others to delete.
   *
   * @param from the partition to start at, which need not exist, or null for the whole table
   * @param least if not null, a partition may be skipped if the first clustering value of each row
   *     is less than this
   */
  public PartitionLister(CopySource source, @Nullable Partition from, @Nullable ByteBuffer least) {
    this.source = source;
    this.schema = source.schema();
    this.from = from;
    this.allRows = ClusteringRange.of(schema.clustering(), List.of());
    this.wantedRows =
        least == null ? allRows : allRows.between(new ClusteringRange.End(least, true), null);
    this.lastToken = from == null ? TokenSpan.RING.first() : tokenOf(from);
    unread.add(new Area(null, allRows, true));
  }

  /** Lists the partitions in a span of tokens. The partitioner must be Murmur3. */
  PartitionLister(CopySource source, TokenSpan tokens) {
    this(source, null, null);
    unread.set(0, new Area(tokens, allRows, true));
  }

  public boolean hasNext() {
    return !unread.isEmpty();
  }

  /**
   * Gives some more partitions, or perhaps none this time. It may be called again after a failure,
   * but not before the last call has ended. Fails with a {@link TombstoneLimitException} where no
   * request is narrow enough.
   */
  public CompletableFuture<List<Listed>> next(Call call) {
    Area area = unread.get(0);
    // The server loads the whole first row of each partition, although only keys are selected.
    int rows = Math.min(PAGE, ScanRowLimit.max(schema));
    return PageAttempt.send(call, select(area), rows, pagingState)
        .thenCompose(
            page ->
                page.isPresent()
                    ? CompletableFuture.completedFuture(accept(area, page.get()))
                    : narrow(area, call).thenApply(unused -> List.<Listed>of()))
        .exceptionallyCompose(
            error ->
                failedFuture(
                    Guardrail.violatedBy(error).filter("allow_filtering"::equals).isPresent()
                        ? new TombstoneLimitException(
                            schema.name(),
                            "the guardrail allow_filtering_enabled forbids a narrower one")
                        : error));
  }

  /** Skips the few tokens for which {@link #next} threw a {@link TombstoneLimitException}. */
  public void skipUnreadable() {
    boolean endsSpan = false;
    while (!endsSpan) {
      endsSpan = unread.remove(0).endsSpan();
    }
    pagingState = null;
    collected.clear();
  }

  private LazyStatement.WithValues select(Area area) {

    List<String> conditions = new ArrayList<>();
    List<ByteBuffer> values = new ArrayList<>();
    TokenSpan tokens = area.tokens();
    if (tokens != null) {
      tokens.restrict(schema, conditions, values);
    } else if (from != null) {
      conditions.add(
          TokenSpan.tokenCql(schema)
              + " >= token("
              + Column.join(source.partition(), column -> "?", ", ")
              + ")");
      values.addAll(RingPosition.keyOf(schema, source.partition(), from));
    }
    int onTokens = conditions.size();
    area.rows().restrict(conditions, values);
    List<Column> selected =
        KeyStructure.concat(source.partition(), schema.clustering().stream().limit(1).toList());
    String cql =
        "SELECT %s FROM %s%s PER PARTITION LIMIT 1%s"
            .formatted(
                Column.join(selected, Column::cql, ", "),
                schema.name().cql(),
                conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions),
                conditions.size() > onTokens ? " ALLOW FILTERING" : "");
    return source.statements().of(cql).bind(values);
  }

  private List<Listed> accept(Area area, AsyncResultSet page) {
    for (Row row : page.currentPage()) {
      Partition key = Partition.of(row, source.partition().size());
      ByteBuffer first = schema.clustering().isEmpty() ? null : row.getBytesUnsafe(row.size() - 1);
      collected.putIfAbsent(key, new Listed(key, first));
    }
    pagingState = page.getExecutionInfo().getPagingState();
    if (!page.hasMorePages()) {
      unread.remove(0);
    }
    boolean inOrder = area.rows().equals(allRows);
    if (!inOrder && (page.hasMorePages() || !area.endsSpan())) {
      return List.of();
    }
    List<Listed> partitions = new ArrayList<>(collected.values());
    collected.clear();
    if (!inOrder) {
      partitions.sort(Comparator.comparingLong(listed -> tokenOf(listed.partition())));
    }
    return withoutRepeats(partitions);
  }

  private List<Listed> withoutRepeats(List<Listed> partitions) {
    List<Listed> fresh = new ArrayList<>();
    for (Listed listed : partitions) {
      long token = tokenOf(listed.partition());
      if (token != lastToken) {
        lastToken = token;
        returnedAtLastToken.clear();
      }
      if (returnedAtLastToken.add(listed.partition())) {
        fresh.add(listed);
      }
    }
    return fresh;
  }

  private CompletableFuture<Void> narrow(Area area, Call call) {
    TokenSpan tokens = area.tokens();
    if (tokens == null) {
      return requireMurmur3(call).thenRun(() -> split(area, TokenSpan.RING));
    }
    split(area, tokens);
    return CompletableFuture.completedFuture(null);
  }

  private void split(Area area, TokenSpan tokens) {
    TokenSpan rest = new TokenSpan(Math.max(tokens.first(), lastToken), tokens.last());
    List<ClusteringRange> ranges = List.of();
    if (rest.isNarrow()) {
      ranges =
          area.rows().equals(allRows) && !wantedRows.equals(allRows)
              ? List.of(wantedRows)
              : area.rows().split();
    }
    List<Area> pieces = new ArrayList<>();
    for (int i = 0; i < ranges.size(); i++) {
      pieces.add(new Area(rest, ranges.get(i), area.endsSpan() && i == ranges.size() - 1));
    }
    if (ranges.isEmpty() && area.rows().equals(allRows)) {
      rest.split().forEach(span -> pieces.add(new Area(span, allRows, true)));
    }
    if (pieces.isEmpty()) {
      throw TombstoneLimitException.in(schema.name(), area.rows());
    }
    unread.remove(0);
    unread.addAll(0, pieces);
    pagingState = null;
  }

  private CompletableFuture<Void> requireMurmur3(Call call) {
    return Murmur3Token.isUsed(source.statements(), call)
        .thenAccept(
            used -> {
              if (!used) {
                throw new TombstoneLimitException(
                    schema.name(), "only the tokens of Murmur3Partitioner can be read in parts");
              }
            });
  }

  private long tokenOf(Partition which) {
    return source.positionOf(which).token();
  }
}
