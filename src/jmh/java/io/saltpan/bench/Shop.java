package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.BatchableStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.CallOptions;
import io.saltpan.Query;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.StreamSupport;

/** The best-sellers table in ten buckets, as a ranking and as the baselines keep it. */
final class Shop implements AutoCloseable {
  static final String CATEGORY = "electronics";
  static final int BUCKETS = 10;

  record Product(String category, UUID productId, int salesCount) {}

  private static final int CHANGES_PER_BATCH = 100;
  private static final Duration FLUSH_WAIT = Duration.ofSeconds(4);
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  final CqlSession session;
  final Saltpan pan;
  private final String keyspace;

  /**
   * A shop in a keyspace that exists and outlives the run, or in a new one if the name is empty.
   */
  Shop(String keyspace) {
    this(
        Cassandra.shared().session(),
        keyspace.isEmpty() ? Cassandra.shared().createKeyspace("shop") : keyspace);
  }

  Shop(CqlSession session, String keyspace) {
    this.session = session;
    this.pan = Saltpan.builder(session).build();
    this.keyspace = keyspace;
    session.execute(
        "CREATE TABLE IF NOT EXISTS " + this.keyspace + ".loaded (name text PRIMARY KEY)");
  }

  /** Ids are in no order, so that best sellers lie all over their partitions. */
  static Product product(int member, int score) {
    byte[] number = ByteBuffer.allocate(Integer.BYTES).putInt(member).array();
    return new Product(CATEGORY, UUID.nameUUIDFromBytes(number), score);
  }

  /** Creates a table of products, and returns its qualified name. */
  String table(String name) {
    return create(name, "product_id))");
  }

  /** Creates a table of products in the order of their scores. */
  String exactTable(String name) {
    return create(
        name,
        "sales_count, product_id)) WITH CLUSTERING ORDER BY (sales_count DESC, product_id ASC)");
  }

  private String create(String name, String ending) {
    String table = keyspace + "." + name.toLowerCase(Locale.ROOT);
    session.execute(
        "CREATE TABLE IF NOT EXISTS %s (category text, bucket int, product_id uuid, sales_count int, PRIMARY KEY ((category, bucket), %s"
            .formatted(table, ending));
    return table;
  }

  Ranking<Product> ranking(String table) {
    return pan.table(table, Product.class).buckets("bucket", BUCKETS).openRanking("sales_count");
  }

  /**
   * With a timestamp for each row none is folded away, so the table ends as single puts leave it.
   */
  Ranking<Product> ranking(String table, Iterable<Workload.Change> changes) {
    Ranking<Product> ranking = ranking(table);
    AtomicLong clock = new AtomicLong();
    Iterable<Product> rows =
        () ->
            StreamSupport.stream(changes.spliterator(), false)
                .map(c -> product(c.member(), c.score()))
                .iterator();
    loadOnce(
        table,
        () ->
            ranking
                .with(CallOptions.none().withDeadline(PATIENCE))
                .putAll(rows, row -> Instant.EPOCH.plusMillis(clock.incrementAndGet())));
    return ranking;
  }

  /**
   * The usual side table, ordered by exact score, at its best: its writer knows each old score, its
   * reader fetches nothing else, and Saltpan's own top-k read merges it.
   */
  Query<Product> exact(String table, Iterable<Workload.Change> changes) {
    Query<Product> top =
        pan.table(table, Product.class)
            .buckets("bucket", 0, BUCKETS - 1, "id", values -> bucket((UUID) values.get(0)))
            .spreadBy("product_id")
            .open()
            .query(CATEGORY);
    loadOnce(table, () -> loadExact(table, changes));
    return top;
  }

  static int bucket(UUID id) {
    return Math.floorMod(id.hashCode(), BUCKETS);
  }

  private void loadExact(String table, Iterable<Workload.Change> changes) {
    PreparedStatement insert =
        session.prepare(
            "INSERT INTO "
                + table
                + " (category, bucket, sales_count, product_id) VALUES (:c, :b, :s, :p) USING TIMESTAMP :t");
    PreparedStatement delete =
        session.prepare(
            "DELETE FROM "
                + table
                + " USING TIMESTAMP :t WHERE category = :c AND bucket = :b AND sales_count = :s AND product_id = :p");
    Map<Integer, List<BatchableStatement<?>>> batches = new HashMap<>();
    long time = 0;
    for (Workload.Change change : changes) {
      UUID id = product(change.member(), 0).productId();
      List<BatchableStatement<?>> batch =
          batches.computeIfAbsent(bucket(id), b -> new ArrayList<>());
      if (change.before() != null) {
        batch.add(delete.bind(++time, CATEGORY, bucket(id), change.before(), id));
      }
      batch.add(insert.bind(CATEGORY, bucket(id), change.score(), id, ++time));
      if (batch.size() >= 2 * CHANGES_PER_BATCH) {
        send(batches.remove(bucket(id)));
      }
    }
    batches.values().forEach(this::send);
  }

  private void send(List<BatchableStatement<?>> batch) {
    session.execute(BatchStatement.newInstance(BatchType.UNLOGGED, batch));
  }

  /** Has the server write tables to disk. CQL can only ask for that to be done periodically. */
  void flush(String... tables) {
    for (String table : tables) {
      session.execute("ALTER TABLE " + table + " WITH memtable_flush_period_in_ms = 1000");
    }
    LockSupport.parkNanos(FLUSH_WAIT.toNanos());
    for (String table : tables) {
      session.execute("ALTER TABLE " + table + " WITH memtable_flush_period_in_ms = 0");
    }
  }

  private void loadOnce(String table, Runnable load) {
    if (session.execute("SELECT name FROM " + keyspace + ".loaded WHERE name = ?", table).one()
        == null) {
      load.run();
      session.execute("INSERT INTO " + keyspace + ".loaded (name) VALUES (?)", table);
    }
  }

  @Override
  public void close() {
    pan.close();
  }
}
