package io.saltpan.bench;

import static io.saltpan.bench.Logs.COLUMNS;
import static io.saltpan.bench.Logs.KEY;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.bench.Logs.Log;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;

/** The newest k lines, in the ways that one would read them by hand. Each maps only those k. */
final class TopReaders {
  private static final int UNPAGED = Integer.MAX_VALUE;

  /** A row with its key, read once from the raw bytes. */
  private record Keyed(long time, long high, Row row) implements Comparable<Keyed> {
    static Keyed of(Row row) {
      ByteBuffer time = row.getBytesUnsafe(1);
      ByteBuffer id = row.getBytesUnsafe(2);
      return new Keyed(time.getLong(time.position()), id.getLong(id.position()), row);
    }

    @Override
    public int compareTo(Keyed other) {
      return time != other.time
          ? Long.compare(other.time, time)
          : Long.compareUnsigned(other.high, high);
    }
  }

  private final CqlSession session = Logs.session();

  /** Many callers would otherwise overrun the connection, which takes 1,024 requests. */
  private final Semaphore requests = new Semaphore(512);

  private final List<Integer> buckets;
  private final PreparedStatement single;
  private final PreparedStatement each;
  private final PreparedStatement in;

  TopReaders(String unsalted, String salted, int count) {
    buckets = IntStream.range(0, count).boxed().toList();
    String select = "SELECT " + COLUMNS + " FROM ";
    single = session.prepare(select + unsalted + " WHERE severity = ? LIMIT ?");
    each = session.prepare(select + salted + " WHERE severity = ? AND bucket = ? LIMIT ?");
    String all = select + salted + " WHERE severity = ? AND bucket IN ?";
    in =
        session.prepare(
            all + " ORDER BY event_time DESC, event_id DESC PER PARTITION LIMIT ? LIMIT ?");
  }

  List<Log> onePartition(int k) {
    return session.execute(single.bind(KEY, k)).map(Log::of).all();
  }

  List<Log> limitEachThenSort(int k) {
    requests.acquireUninterruptibly(buckets.size());
    try {
      return scatterAndSort(k);
    } finally {
      requests.release(buckets.size());
    }
  }

  private List<Log> scatterAndSort(int k) {
    List<CompletableFuture<AsyncResultSet>> answers = new ArrayList<>(buckets.size());
    for (int bucket : buckets) {
      answers.add(session.executeAsync(each.bind(KEY, bucket, k)).toCompletableFuture());
    }
    List<Keyed> rows = new ArrayList<>(buckets.size() * k);
    answers.forEach(answer -> answer.join().currentPage().forEach(row -> rows.add(Keyed.of(row))));
    return top(rows, k);
  }

  List<Log> inWithOrderBy(int k) {
    return session.execute(in.bind(KEY, buckets, k, k).setPageSize(UNPAGED)).map(Log::of).all();
  }

  /** The sort finds each bucket's rows to be a run, and merges the runs. */
  private static List<Log> top(List<Keyed> rows, int k) {
    rows.sort(null);
    List<Log> top = new ArrayList<>(k);
    rows.subList(0, Math.min(k, rows.size())).forEach(keyed -> top.add(Log.of(keyed.row())));
    return top;
  }
}
