package io.saltpan.internal.layout;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Rows from both ends of a table's first partitions, to check a layout against. Token order makes
 * those partitions a random choice.
 */
final class Sample {
  private static final int ROWS_PER_END = 4;
  private static final int REQUESTS_AT_ONCE = 32;

  /** A row, and the partition that it was found in. */
  private record Found(Partition partition, List<ByteBuffer> clustering) {}

  private final CqlSession session;
  private final Table table;
  private final List<Found> rows = new ArrayList<>();

  /** Reads a sample. Blocks. */
  Sample(CqlSession session, Table table, int partitions) {
    this.session = session;
    this.table = table;
    Shape shape = table.shape();
    String distinct =
        Partition.distinctCql(shape.name(), shape.partition()) + " LIMIT " + partitions;
    List<Partition> found =
        session
            .execute(SimpleStatement.newInstance(distinct).setIdempotent(true))
            .map(row -> Partition.of(row, shape.partition().size()))
            .all();
    read(found, "");
    if (shape.period().isPresent()) {
      read(found, shape.reversalCql());
    }
  }

  private void read(List<Partition> partitions, String order) {
    List<List<Row>> answers = fetch(partitions, partition -> select(partition, order));
    int columns = table.shape().clustering().size();
    for (int i = 0; i < partitions.size(); i++) {
      for (Row row : answers.get(i)) {
        rows.add(new Found(partitions.get(i), Partition.of(row, columns).values()));
      }
    }
  }

  private SimpleStatement select(Partition partition, String order) {
    Shape shape = table.shape();
    String cql =
        "SELECT %s FROM %s WHERE %s%s LIMIT %d"
            .formatted(
                Column.join(Shape.concat(shape.clustering(), shape.partition()), Column::cql, ", "),
                shape.name().cql(),
                shape.partitionCql(),
                order,
                ROWS_PER_END);
    return SimpleStatement.newInstance(cql, partition.values().toArray()).setIdempotent(true);
  }

  private List<List<Row>> fetch(List<Partition> all, Function<Partition, SimpleStatement> select) {
    List<List<Row>> answers = new ArrayList<>();
    for (int start = 0; start < all.size(); start += REQUESTS_AT_ONCE) {
      List<CompletableFuture<AsyncResultSet>> sent =
          all.subList(start, Math.min(all.size(), start + REQUESTS_AT_ONCE)).stream()
              .map(partition -> session.executeAsync(select.apply(partition)).toCompletableFuture())
              .toList();
      for (CompletableFuture<AsyncResultSet> answer : sent) {
        List<Row> page = new ArrayList<>();
        Futures.await(answer).currentPage().forEach(page::add);
        answers.add(page);
      }
    }
    return answers;
  }

  boolean isEmpty() {
    return rows.isEmpty();
  }

  /** What is wrong with the first row that reads under a layout would miss. */
  Optional<String> misfit(Layout layout) {
    return rows.stream().flatMap(row -> misfit(row, layout).stream()).findFirst();
  }

  /**
   * As {@link #misfit}, but only if the layout finds no rows at all for that row's key and period.
   * That spares the few that a failed write can leave in a range no longer used.
   */
  Optional<String> lostKey(Layout layout) {
    return rows.stream()
        .filter(row -> misfit(row, layout).isPresent())
        .findFirst()
        .filter(row -> isAlone(row, layout))
        .flatMap(row -> misfit(row, layout));
  }

  private boolean isAlone(Found row, Layout layout) {
    Key key = row.partition().key(table.shape());
    long period = table.timeline().periodOf(row.clustering());
    List<Partition> proper = new ArrayList<>();
    for (int bucket : layout.read(key, period).all()) {
      proper.add(new Partition(table.partition(key, period, bucket)));
    }
    return fetch(proper, partition -> select(partition, "")).stream().allMatch(List::isEmpty);
  }

  private Optional<String> misfit(Found row, Layout layout) {
    Shape shape = table.shape();
    Key key = row.partition().key(shape);
    long period = table.timeline().periodOf(row.clustering());
    if (!row.partition().isIn(table, period)) {
      return Optional.of(
          "a row's %s is not the one that its time gives".formatted(shape.period().orElseThrow()));
    }
    long bucket = row.partition().bucket(shape);
    Move move = layout.move();
    if (move != null && (bucket >= move.firstBucket() || layout.rules().of(key).uses(bucket))) {
      return Optional.empty();
    }
    BucketRange range = layout.read(key, period);
    if (!range.contains(bucket)) {
      return Optional.of(
          "a row is in bucket %d, and reads would look in %d to %d"
              .formatted(bucket, range.first(), range.last()));
    }
    long proper = table.isRandom() ? bucket : table.bucketFor(range, key, row.clustering());
    return proper == bucket
        ? Optional.empty()
        : Optional.of(
            "a row is in bucket %d, and get and delete would look in %d".formatted(bucket, proper));
  }
}
