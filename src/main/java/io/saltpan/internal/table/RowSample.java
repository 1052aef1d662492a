package io.saltpan.internal.table;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import com.datastax.oss.driver.api.core.metadata.token.TokenRange;
import com.datastax.oss.driver.api.core.servererrors.ReadTimeoutException;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.ServerRefusal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Rows from both ends of a table's first partitions, to check a layout against. Token order makes
 * those partitions a random choice.
 *
 * <p>Partitions that cannot be read, for replicas that are down or too many tombstones, are left
 * out. The rows that were read still prove what they prove, but the lack of rows then proves
 * nothing.
 */
final class RowSample {
  private static final int ROWS_PER_END = 4;
  private static final int REQUESTS_AT_ONCE = 32;
  private static final int TOKEN_RANGES = 16;

  /** A TTL starts when its write arrives, which may be a while after it was worked out. */
  private static final long TTL_SLACK = Duration.ofMinutes(1).toMillis();

  /**
   * A row, and the partition that it was found in.
   *
   * @param expiresAt as far as its cells show, in epoch milliseconds
   */
  private record SampledRow(Partition partition, List<ByteBuffer> clustering, long expiresAt) {}

  private final CqlSession session;
  private final Table table;

  private final List<Column> ttlColumns;

  private final List<SampledRow> rows = new ArrayList<>();

  private int failures;

  /** Whether a partition's read timed out. Each further round of reads would take as long. */
  private boolean timedOut;

  /** Reads a sample, which is empty for a table with neither buckets nor periods. Blocks. */
  RowSample(CqlSession session, Table table, int partitions) {
    this.session = session;
    this.table = table;
    this.ttlColumns =
        table.structure().period().isEmpty()
            ? List.of()
            : table.structure().schema().regular().stream().filter(Column::isOneCell).toList();
    add(table.structure().hidden().isEmpty() ? List.of() : firstPartitions(partitions));
  }

  /** One range or partition that cannot be read fails a scan, so that is repeated in parts. */
  private List<Partition> firstPartitions(int count) {
    List<Row> found = rowsOf(send(distinct("", count)));
    if (hasGaps()) {
      String token = Column.join(table.structure().schema().partitionKey(), Column::cql, ", ");
      String within = " WHERE token(%1$s) > ? AND token(%1$s) <= ?".formatted(token);
      List<TokenRange> ranges = someTokenRanges();
      List<CompletableFuture<AsyncResultSet>> sent =
          ranges.stream()
              .map(
                  range ->
                      send(
                          distinct(
                              within,
                              Math.max(1, count / ranges.size()),
                              range.getStart(),
                              range.getEnd())))
              .toList();
      found = sent.stream().flatMap(answer -> rowsOf(answer).stream()).toList();
    }
    timedOut = false;
    return found.stream()
        .map(row -> Partition.of(row, table.structure().partition().size()))
        .toList();
  }

  private SimpleStatement distinct(String where, int limit, Object... values) {
    KeyStructure structure = table.structure();
    String cql = Partition.distinctCql(structure.name(), structure.partition());
    return SimpleStatement.newInstance(cql + where + " LIMIT " + limit, values);
  }

  /** Neighbours have different owners. None are known if the driver keeps no token map. */
  private List<TokenRange> someTokenRanges() {
    Set<TokenRange> ring =
        session.getMetadata().getTokenMap().map(TokenMap::getTokenRanges).orElse(Set.of());
    return ring.stream()
        .sorted()
        .flatMap(range -> range.splitEvenly(Math.max(1, TOKEN_RANGES / ring.size())).stream())
        .flatMap(range -> range.unwrap().stream())
        .limit(TOKEN_RANGES)
        .toList();
  }

  private CompletableFuture<AsyncResultSet> send(SimpleStatement select) {
    return session.executeAsync(select.setIdempotent(true)).toCompletableFuture();
  }

  /** The rows of an answer, or as many as could be read. A refusal of the request is thrown. */
  private List<Row> rowsOf(CompletableFuture<AsyncResultSet> sent) {
    List<Row> found = new ArrayList<>();
    try {
      AsyncResultSet page = Futures.await(sent);
      page.currentPage().forEach(found::add);
      while (page.hasMorePages()) {
        page = Futures.await(page.fetchNextPage().toCompletableFuture());
        page.currentPage().forEach(found::add);
      }
    } catch (DriverException e) {
      if (!LayoutEditor.isTransient(e) || ServerRefusal.isHalfCreated(e)) {
        throw e;
      }
      failures++;
      timedOut |= e instanceof DriverTimeoutException || e instanceof ReadTimeoutException;
    }
    return found;
  }

  /** Also samples the former first bucket of resized keys, which a random sample would miss. */
  RowSample withResizedKeys(Layout layout, int first) {
    BucketMap rules = layout.baseRanges();
    List<Partition> former = new ArrayList<>();

    for (Key key : rules.keys().keySet()) {
      var latest = rules.of(key).ranges().lastEntry();
      if (former.size() < REQUESTS_AT_ONCE && latest.getValue().fence() != BucketRange.NO_FENCE) {
        long period =
            latest.getKey() == RangesByPeriod.ALWAYS
                ? table.timeline().currentPeriod()
                : latest.getKey();
        former.add(new Partition(table.partition(key, period, first)));
      }
    }
    former.removeIf(partition -> rows.stream().anyMatch(row -> row.partition().equals(partition)));
    add(former);
    return this;
  }

  private void add(List<Partition> partitions) {
    rows.addAll(fetch(partitions, ""));
    if (table.structure().period().isPresent()) {
      rows.addAll(fetch(partitions, table.structure().reversalCql()));
    }
  }

  private long expiry(Row row) {
    long expiresAt = Long.MIN_VALUE;
    for (int at = row.size() - 2 * ttlColumns.size(); at < row.size(); at += 2) {
      if (!row.isNull(at)) {
        long own =
            row.isNull(at + 1)
                ? Long.MAX_VALUE
                : table.timeline().now() + 1000L * row.getInt(at + 1) - TTL_SLACK;
        expiresAt = Math.max(expiresAt, own);
      }
    }
    return expiresAt;
  }

  /** The least that has to be added to some bounds for them to cover the sample. */
  RowBounds outside(RowBounds bounds) {
    Timeline timeline = table.timeline();
    RowBounds missing = RowBounds.EMPTY;
    long now = timeline.now();
    for (SampledRow row : timeline.hasPeriods() ? rows : List.<SampledRow>of()) {
      long dated = timeline.timeOf(row.clustering());
      if (!table.isInPeriod(row.partition(), timeline.periodAt(dated))) {
        continue;
      }
      // A row that is still there has not expired yet, whatever its cells show.
      if (!bounds.reachBackTo(dated, Math.max(row.expiresAt(), now - TTL_SLACK))) {
        missing = missing.union(RowBounds.kept(Math.min(dated, bounds.oldestAt(now)), 0));
      }
      if (dated > now + bounds.ahead() + table.layout().settings().skew().toMillis()) {
        missing = missing.union(RowBounds.kept(RowBounds.NO_ROWS, dated - now));
      }
    }
    return missing;
  }

  private SimpleStatement select(Partition partition, String order) {
    KeyStructure structure = table.structure();
    List<Column> keys = KeyStructure.concat(structure.clustering(), structure.partition());
    String columns =
        Column.join(keys, Column::cql, ", ")
            + Column.join(ttlColumns, c -> ", WRITETIME(%1$s), TTL(%1$s)".formatted(c.cql()), "");
    String cql =
        "SELECT %s FROM %s WHERE %s%s LIMIT %s"
            .formatted(
                columns, structure.name().cql(), structure.partitionCql(), order, ROWS_PER_END);
    return SimpleStatement.newInstance(cql, partition.values().toArray());
  }

  private List<SampledRow> fetch(List<Partition> all, String order) {
    int columns = table.structure().clustering().size();
    List<SampledRow> found = new ArrayList<>();
    for (int start = 0; start < all.size() && !timedOut; start += REQUESTS_AT_ONCE) {
      List<Partition> some = all.subList(start, Math.min(all.size(), start + REQUESTS_AT_ONCE));
      List<CompletableFuture<AsyncResultSet>> sent =
          some.stream().map(partition -> send(select(partition, order))).toList();
      for (int i = 0; i < some.size(); i++) {
        for (Row row : rowsOf(sent.get(i))) {
          found.add(new SampledRow(some.get(i), Partition.of(row, columns).values(), expiry(row)));
        }
      }
    }
    return found;
  }

  /** Whether some range or partition could not be read. */
  boolean hasGaps() {
    return failures > 0;
  }

  boolean hasRowInWrongPeriod() {
    return rows.stream()
        .anyMatch(
            row -> !table.isInPeriod(row.partition(), table.timeline().periodOf(row.clustering())));
  }

  boolean showsEmptyTable() {
    return rows.isEmpty() && !hasGaps();
  }

  /** Whether it shows neither a row nor that there is none. */
  boolean showsNothing() {
    return rows.isEmpty() && hasGaps();
  }

  /** What is wrong with the first row that reads under a layout would miss. */
  Optional<String> firstMisplaced(Layout layout) {
    return rows.stream().flatMap(row -> misplacement(row, layout).stream()).findFirst();
  }

  /**
   * As {@link #firstMisplaced}, but only for a key and period where the sample has several rows and
   * reads would find none. That tolerates the odd row left by a failed write or another client.
   */
  Optional<String> firstUnreachableKey(Layout layout) {
    Map<List<Object>, Set<SampledRow>> lost = new LinkedHashMap<>();
    for (SampledRow row : rows) {
      long period = table.timeline().periodOf(row.clustering());
      if (table.isInPeriod(row.partition(), period) && misplacement(row, layout).isPresent()) {
        lost.computeIfAbsent(
                List.of(row.partition().key(table.structure()), period),
                unused -> new LinkedHashSet<>())
            .add(new SampledRow(row.partition(), row.clustering(), 0));
      }
    }
    // Keys with one row each are lost too, if there are many of them.
    boolean many = lost.size() >= ROWS_PER_END;
    return lost.values().stream()
        .filter(some -> many || some.size() >= ROWS_PER_END)
        .map(some -> some.iterator().next())
        .findFirst()
        .filter(row -> readsFindNothing(row, layout))
        .flatMap(row -> misplacement(row, layout));
  }

  private boolean readsFindNothing(SampledRow row, Layout layout) {
    Key key = row.partition().key(table.structure());
    long period = table.timeline().periodOf(row.clustering());
    List<Partition> expected = new ArrayList<>();
    for (int bucket : layout.read(key, period).all()) {
      expected.add(new Partition(table.partition(key, period, bucket)));
    }
    int failuresBefore = failures;
    return fetch(expected, "").isEmpty() && failures == failuresBefore && !timedOut;
  }

  private Optional<String> misplacement(SampledRow row, Layout layout) {
    KeyStructure structure = table.structure();
    Key key = row.partition().key(structure);
    long period = table.timeline().periodOf(row.clustering());
    if (!table.isInPeriod(row.partition(), period)) {
      return Optional.of(
          "a row's %s is not the one that its time gives"
              .formatted(structure.period().orElseThrow()));
    }
    long bucket = row.partition().bucket(structure);
    ResizeState resize = layout.resize();
    if (resize != null
        && (bucket >= resize.firstBucket() || layout.baseRanges().of(key).uses(bucket))) {
      return Optional.empty();
    }
    BucketRange range = layout.read(key, period);
    if (!range.contains(bucket)) {
      return Optional.of(
          "a row is in bucket %d, and reads would look in %d to %d"
              .formatted(bucket, range.first(), range.last()));
    }
    long expected =
        table.decides(row.clustering().size())
            ? table.bucketFor(range, key, row.clustering())
            : bucket;
    return expected == bucket
        ? Optional.empty()
        : Optional.of(
            "a row is in bucket %d, and get and delete would look in %d"
                .formatted(bucket, expected));
  }
}
