package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The first k rows of a hot key, in the ways that one would read them by hand. Each fetches no
 * column that it knows, and maps only those k.
 */
final class TopReaders<T extends Record> {
  private static final int UNPAGED = Integer.MAX_VALUE;

  /** A row with its key, read once from the raw bytes, and the page that it is from. */
  private record Keyed(long first, long second, Row row, AsyncResultSet page)
      implements Comparable<Keyed> {
    static Keyed of(Row row, AsyncResultSet page) {
      ByteBuffer first = row.getBytesUnsafe(0);
      ByteBuffer second = row.getBytesUnsafe(1);
      return new Keyed(
          first.getLong(first.position()), second.getLong(second.position()), row, page);
    }

    @Override
    public int compareTo(Keyed other) {
      return first != other.first
          ? Long.compare(other.first, first)
          : Long.compareUnsigned(other.second, second);
    }
  }

  private final CqlSession session;
  private final Function<Row, T> map;

  /** Many callers would otherwise overrun the connection, which takes 1,024 requests. */
  private final Semaphore requests = new Semaphore(512);

  private final List<Integer> buckets;
  private final List<String> keyValues;
  private final PreparedStatement single;
  private final PreparedStatement singleAfter;
  private final PreparedStatement count;
  private final PreparedStatement each;
  private final PreparedStatement in;

  TopReaders(CqlSession session, HotRows<T> rows, String unsalted, String salted, int bucketCount) {
    this.session = session;
    map = rows.map();
    buckets = IntStream.range(0, bucketCount).boxed().toList();
    String select = "SELECT " + String.join(", ", rows.selected()) + " FROM ";
    String a = rows.selected().get(0);
    String b = rows.selected().get(1);
    single = session.prepare(select + unsalted + " WHERE severity = ? LIMIT ?");
    singleAfter =
        session.prepare(
            select
                + unsalted
                + " WHERE severity = ? AND (%s, %s) < (?, ?) LIMIT ?".formatted(a, b));
    count = session.prepare("SELECT count(*) FROM " + unsalted + " WHERE severity = ?");
    // The whole partition key is bound, or the driver could not route by it.
    String key =
        select + salted + " WHERE " + String.join(" = ? AND ", rows.key().keySet()) + " = ?";
    keyValues = List.copyOf(rows.key().values());
    each = session.prepare(key + " AND bucket = ? LIMIT ?");
    in =
        session.prepare(
            key
                + " AND bucket IN ? ORDER BY %s DESC, %s DESC PER PARTITION LIMIT ? LIMIT ?"
                    .formatted(a, b));
  }

  private BoundStatement bind(PreparedStatement statement, Object... more) {
    return statement.bind(Stream.concat(keyValues.stream(), Stream.of(more)).toArray());
  }

  List<T> onePartition(int k) {
    return session.execute(single.bind(Logs.KEY, k)).map(map).all();
  }

  /** Reads the k rows that follow the first k. */
  Supplier<List<T>> secondPageOfOnePartition(int k) {
    Row last = session.execute(single.bind(Logs.KEY, k)).all().get(k - 1);
    return () ->
        session
            .execute(singleAfter.bind(Logs.KEY, last.getObject(0), last.getObject(1), k))
            .map(map)
            .all();
  }

  long countOnePartition() {
    return session.execute(count.bind(Logs.KEY)).one().getLong(0);
  }

  List<T> inWithOrderBy(int k) {
    return session.execute(bind(in, buckets, k, k).setPageSize(UNPAGED)).map(map).all();
  }

  /** The sort finds each bucket's rows to be a run, and merges the runs. */
  List<T> limitEachThenSort(int k) {
    List<Keyed> rows = new ArrayList<>(buckets.size() * k);
    firstPages(k, UNPAGED)
        .forEach(page -> page.currentPage().forEach(row -> rows.add(Keyed.of(row, page))));
    rows.sort(null);
    List<T> top = new ArrayList<>(k);
    rows.subList(0, Math.min(k, rows.size())).forEach(keyed -> top.add(map.apply(keyed.row())));
    return top;
  }

  /** Pages through each bucket at about twice its share, and merges in a priority queue. */
  List<T> pageEachAndMerge(int k) {
    PriorityQueue<Keyed> heads = new PriorityQueue<>(buckets.size());
    firstPages(k, 2 * k / buckets.size() + 2).forEach(page -> offerNext(page, heads));
    List<T> top = new ArrayList<>(k);
    while (top.size() < k && !heads.isEmpty()) {
      Keyed head = heads.remove();
      top.add(map.apply(head.row()));
      if (top.size() < k) {
        offerNext(head.page(), heads);
      }
    }
    return top;
  }

  private static void offerNext(AsyncResultSet from, PriorityQueue<Keyed> heads) {
    AsyncResultSet page = from;
    while (page.remaining() == 0 && page.hasMorePages()) {
      page = page.fetchNextPage().toCompletableFuture().join();
    }
    if (page.remaining() > 0) {
      heads.add(Keyed.of(page.one(), page));
    }
  }

  private List<AsyncResultSet> firstPages(int limit, int pageSize) {
    requests.acquireUninterruptibly(buckets.size());
    try {
      List<CompletableFuture<AsyncResultSet>> answers = new ArrayList<>(buckets.size());
      for (int bucket : buckets) {
        answers.add(
            session
                .executeAsync(bind(each, bucket, limit).setPageSize(pageSize))
                .toCompletableFuture());
      }
      return answers.stream().map(CompletableFuture::join).toList();
    } finally {
      requests.release(buckets.size());
    }
  }
}
