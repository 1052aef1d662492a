package io.saltpan.internal.scan;

import static io.saltpan.testing.Seeds.pick;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchStatementBuilder;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Saltpan;
import io.saltpan.Scan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.ResilienceRegistries;
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.scan.PartitionLister.Listed;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.testing.ScanProgress;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** On a node whose tombstone limit is tiny, and a driver without schema or token metadata. */
class ScanTest {
  private static final int LIMIT = 40;
  private static final ByteBuffer ONE = integer(1);

  private static LocalCluster cluster;
  private static CqlSession session;
  private static int tables;

  private final Script script = new Script(session);
  private final RequestEngine engine =
      new RequestEngine(
          script.session(), ResilienceRegistries.defaults(), 64, 1024, 1, Meters.NONE, null);

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(Map.of("tombstone_failure_threshold", "" + LIMIT), 1);
    session =
        cluster
            .sessionBuilder(
                options ->
                    options
                        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20))
                        .withBoolean(DefaultDriverOption.METADATA_SCHEMA_ENABLED, false)
                        .withBoolean(DefaultDriverOption.METADATA_TOKEN_MAP_ENABLED, false))
            .build();
    session.execute(
        "CREATE KEYSPACE k WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}");
  }

  @AfterAll
  static void stop() {
    session.close();
    cluster.close();
  }

  @AfterEach
  void close() {
    engine.close();
  }

  @Test
  @Tag("soak")
  void everyTypeOfKeyIsListedAndReadThroughAnyRunOfTombstones() {
    for (int trial = 0; trial < RandomKeys.TYPES.size(); trial++) {
      int type = trial;
      Seeds.run(
          trial,
          random -> listAndRead(RandomKeys.columns(RandomKeys.TYPES.get(type), 2, random), random));
    }
  }

  /** A row with nulls is live and has tombstones. One without a marker has only tombstones. */
  private void listAndRead(List<Column> columns, Random random) {
    String names = Column.join(columns, Column::cql, ", ");
    TableSchema table =
        create(
            "(k int, %s, a int, b int, c int, d int, PRIMARY KEY (k, %s)) WITH CLUSTERING ORDER BY (%s)"
                .formatted(
                    Column.join(columns, c -> c.cql() + " " + c.declared(), ", "),
                    names,
                    Column.join(
                        columns, c -> c.cql() + (c.descending() ? " DESC" : " ASC"), ", ")));
    String live =
        "INSERT INTO %s (k, %s, a, b) VALUES (1, %s, null, null)"
            .formatted(table.name(), names, Column.join(columns, c -> "?", ", "));
    String dead =
        "DELETE a, b, c, d FROM %s WHERE k = 1 AND %s"
            .formatted(table.name(), Column.join(columns, c -> c.cql() + " = ?", " AND "));
    List<List<ByteBuffer>> expected = new ArrayList<>();
    BatchStatementBuilder batch = BatchStatement.builder(BatchType.UNLOGGED);
    List<List<ByteBuffer>> rows = RandomKeys.rows(columns, 120, random);
    boolean alive = false;
    for (int i = 0; i < rows.size(); i++) {
      alive = i == rows.size() / 2 || (i > rows.size() / 2 && alive != (random.nextInt(12) == 0));
      batch.addStatement(SimpleStatement.newInstance(alive ? live : dead, rows.get(i).toArray()));
      if (alive) {
        expected.add(rows.get(i));
      }
    }
    session.execute(batch.build());

    assertThat(list(table, null, null))
        .containsExactly(new Listed(partition(1), expected.get(0).get(0)));
    assertThat(read(table, List.of(), null, pick(random, List.of(3, 30, 500)))).isEqualTo(expected);
  }

  @Test
  void partitionsComeOnceAndInTokenOrderFromAnyStart() {
    TableSchema table = create("(k int, c int, v int, PRIMARY KEY (k, c))");
    for (int first = 0; first < 1000; first += 100) {
      BatchStatementBuilder batch = BatchStatement.builder(BatchType.UNLOGGED);
      for (int k = first; k < first + 100; k++) {
        batch.addStatement(
            SimpleStatement.newInstance(
                "INSERT INTO " + table.name() + " (k, c) VALUES (?, 1000)", k));
      }
      session.execute(batch.build());
    }
    List<Partition> all =
        session.execute("SELECT k FROM " + table.name()).map(row -> Partition.of(row, 1)).all();
    List<Listed> expected = new ArrayList<>();
    // The first page succeeds. After it come small runs, deleted heads and dead partitions.
    for (int i = 0; i < all.size(); i++) {
      int k = all.get(i).values().get(0).getInt(0);
      deleteRows(table, k, 0, i < 600 ? 0 : i % 200 == 0 ? 3 * LIMIT : i % 10 == 0 ? 5 : 0);
      if (i % 400 == 0) {
        deleteRows(table, k, 1000, 1001);
      } else {
        expected.add(new Listed(all.get(i), integer(1000)));
      }
    }

    assertThat(list(table, null, null)).isEqualTo(expected);
    for (int start : List.of(599, 600, 800, 999)) {
      List<Partition> rest = all.subList(start, all.size());
      assertThat(list(table, all.get(start), null))
          .isEqualTo(
              expected.stream().filter(listed -> rest.contains(listed.partition())).toList());
    }
  }

  @Test
  void aLowerBoundSkipsTheTombstonesOfOlderRows() {
    for (String order : List.of("ASC", "DESC")) {
      TableSchema table =
          create("(k int, c int, PRIMARY KEY (k, c)) WITH CLUSTERING ORDER BY (c " + order + ")");
      session.execute("INSERT INTO " + table.name() + " (k, c) VALUES (1, 500)");
      session.execute("INSERT INTO " + table.name() + " (k, c) VALUES (2, 499)");
      deleteRows(table, 1, 0, 3 * LIMIT);
      deleteRows(table, 3, 0, 3 * LIMIT);
      Listed atTheBound = new Listed(partition(1), integer(500));
      List<Listed> allowed = List.of(atTheBound, new Listed(partition(2), integer(499)));

      assertThat(list(table, null, integer(500))).containsOnlyOnce(atTheBound).isSubsetOf(allowed);

      deleteRows(table, 1, 501, 501 + 3 * LIMIT);
      deleteRows(table, 2, 501, 501 + 3 * LIMIT);
      assertThat(list(table, null, integer(500))).containsOnlyOnce(atTheBound).isSubsetOf(allowed);
    }
  }

  @Test
  void aReadKeepsToItsPrefixAndCanStartAtAValue() {
    TableSchema table = create("(k int, p int, c int, PRIMARY KEY (k, p, c))");
    for (int c = 0; c < 4 * LIMIT; c++) {
      for (int p = 0; p < 3; p++) {
        String cql =
            c % (2 * LIMIT) < 2
                ? "INSERT INTO %s (k, p, c) VALUES (1, ?, ?)"
                : "DELETE FROM %s WHERE k = 1 AND p = ? AND c = ?";
        session.execute(cql.formatted(table.name()), p, c);
      }
    }

    assertThat(read(table, List.of(ONE), ONE, 1))
        .containsExactly(
            List.of(ONE, ONE),
            List.of(ONE, integer(2 * LIMIT)),
            List.of(ONE, integer(2 * LIMIT + 1)));
  }

  @Test
  void aTableWithoutClusteringColumnsIsListed() {
    TableSchema table = create("(k int PRIMARY KEY, v int)");
    for (int k = 0; k < 3 * LIMIT; k++) {
      session.execute("INSERT INTO " + table.name() + " (k, v) VALUES (?, null)", k);
    }

    assertThat(list(table, null, null))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, 3 * LIMIT).mapToObj(k -> new Listed(partition(k), null)).toList());
  }

  @Test
  void fewerPartitionsAreListedAtOnceIfTheirRowsMayBeWide() {
    List<Integer> pageSizes = new CopyOnWriteArrayList<>();
    script.reply(
        sent -> {
          pageSizes.add(sent.statement().getPageSize());
          return sent.execute();
        });

    list(create("(k int, c int, v bigint, PRIMARY KEY (k, c))"), null, null);
    list(create("(k int, c int, v blob, PRIMARY KEY (k, c))"), null, null);

    assertThat(pageSizes).containsExactly(512, 100);
  }

  @Test
  void whatCannotBeSplitFailsAndSaysWhy() {
    TableSchema tuples = create("(k int, c tuple<int>, PRIMARY KEY (k, c))");
    TableSchema sets = create("(k int, c int, v set<int>, PRIMARY KEY (k, c))");
    for (int i = 0; i <= LIMIT; i++) {
      session.execute("DELETE FROM " + tuples.name() + " WHERE k = 1 AND c = (" + i + ")");
      session.execute("UPDATE " + sets.name() + " SET v = v - {" + i + "} WHERE k = 1 AND c = 7");
    }

    Map.of(tuples, "no narrower range of c", sets, "a single row")
        .forEach(
            (table, why) -> {
              assertThatThrownBy(() -> list(table, null, null))
                  .isInstanceOf(TombstoneLimitException.class)
                  .hasMessageContainingAll(table.name().toString(), why, "gc_grace_seconds");
              assertThatThrownBy(() -> read(table, List.of(), null, 10))
                  .isInstanceOf(TombstoneLimitException.class)
                  .hasMessageContaining(why);
            });
  }

  @Test
  void anotherPartitionerFailsOnlyOnceTokensMustBeSplit() {
    TableSchema table = create("(k int, c int, PRIMARY KEY (k, c))");
    session.execute("INSERT INTO " + table.name() + " (k, c) VALUES (1, 1000)");
    script.reply(
        sent ->
            sent.cql().contains("system.local")
                ? session
                    .executeAsync("SELECT (text) 'RandomPartitioner' FROM system.local")
                    .toCompletableFuture()
                : sent.execute());
    assertThat(list(table, partition(1), null)).hasSize(1);

    deleteRows(table, 1, 0, 2 * LIMIT);

    assertThatThrownBy(() -> list(table, null, null))
        .isInstanceOf(TombstoneLimitException.class)
        .hasMessageContaining("Murmur3Partitioner");
  }

  @Test
  void aScanGetsPastTombstonesBeforeWithinAndBetweenPartitions() {
    record Cell(int k, int c) {}
    TableSchema table = create("(k int, c int, v text, PRIMARY KEY (k, c))");
    try (Saltpan pan = Saltpan.builder(script.session()).build()) {
      BucketedTable<Cell> cells = pan.table(table.name().toString(), Cell.class).open();
      cells.putAll(IntStream.range(0, 600).mapToObj(i -> new Cell(i / 20, i % 20 * 1000)).toList());
      List<Cell> expected =
          session
              .execute("SELECT k, c FROM " + table.name())
              .map(row -> new Cell(row.getInt(0), row.getInt(1)))
              .all();
      // Each of these passes the limit only together with its neighbours.
      IntStream.range(10, 30).forEach(k -> deleteRows(table, k, 1, LIMIT / 3));
      deleteRows(table, 1, -2 * LIMIT, 0);
      deleteRows(table, 2, 9001, 9001 + 2 * LIMIT);
      deleteRows(table, 99, 0, 2 * LIMIT);
      Scan<Cell> scan = cells.scan();

      assertThat(scan.stream()).isEqualTo(expected);
      assertThat(new ScanProgress<Cell>(scan.splits(1)).finishInPages(scan, 110))
          .isEqualTo(expected);

      script.reply(
          sent ->
              sent.cql().contains("system.local")
                  ? session
                      .executeAsync("SELECT (text) 'RandomPartitioner' FROM system.local")
                      .toCompletableFuture()
                  : sent.execute());
      assertThatThrownBy(() -> scan.first(1)).hasMessageContaining("needs Murmur3Partitioner");
    }
  }

  @Test
  void anotherReadFailureIsNotTakenForTombstones() {
    TableSchema table = create("(k int, c int, PRIMARY KEY (k, c))");
    ReadFailureException corrupt =
        new ReadFailureException(
            null,
            ConsistencyLevel.ALL,
            0,
            1,
            1,
            false,
            Map.of(InetAddress.getLoopbackAddress(), 0));
    script.reply(sent -> CompletableFuture.failedFuture(corrupt));

    assertThatThrownBy(() -> list(table, null, null)).cause().isSameAs(corrupt);
    assertThat(script.takeRequests()).isOne();
  }

  @Test
  void tokensAreThoseOfTheServer() {
    Random random = new Random(Seeds.FIRST);
    for (List<String> key : List.of(List.of("a"), List.of("a", "b"))) {
      String names = String.join(", ", key);
      TableSchema table = create("(a blob, b blob, PRIMARY KEY ((" + names + ")))");
      for (int length = 1; length < 50; length++) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        session.execute(
            "INSERT INTO " + table.name() + " (a, b) VALUES (?, 0xff80)", ByteBuffer.wrap(bytes));
      }

      List<Row> rows =
          session
              .execute("SELECT %1$s, token(%1$s) FROM %2$s".formatted(names, table.name()))
              .all();
      assertThat(rows).hasSize(49);
      for (Row row : rows) {
        assertThat(source(table, List.of()).positionOf(Partition.of(row, key.size())).token())
            .isEqualTo(row.getLong(key.size()));
      }
    }
  }

  private static TableSchema create(String definition) {
    TableName name = new TableName("k", "t" + ++tables);
    session.execute("CREATE TABLE " + name + " " + definition);
    return SchemaReader.read(session, name);
  }

  private static void deleteRows(TableSchema table, int k, int from, int to) {
    BatchStatementBuilder batch = BatchStatement.builder(BatchType.UNLOGGED);
    String delete = "DELETE FROM " + table.name() + " WHERE k = ? AND c = ?";
    IntStream.range(from, to)
        .forEach(c -> batch.addStatement(SimpleStatement.newInstance(delete, k, c)));
    if (from < to) {
      session.execute(batch.build());
    }
  }

  private static CopySource source(TableSchema table, List<ByteBuffer> prefix) {
    return new CopySource(
        table, table.partitionKey(), new StatementCache(table.id()), List.of(), prefix);
  }

  private List<Listed> list(TableSchema table, Partition from, ByteBuffer least) {
    PartitionLister lister = new PartitionLister(source(table, List.of()), from, least);
    List<Listed> all = new ArrayList<>();
    while (lister.hasNext()) {
      all.addAll(call(lister::next));
    }
    return all;
  }

  /** The clustering keys of partition 1. */
  private List<List<ByteBuffer>> read(
      TableSchema table, List<ByteBuffer> prefix, ByteBuffer from, int pageSize) {
    CopySource query = source(table, prefix);
    List<List<ByteBuffer>> all = new ArrayList<>();
    for (UnreadRows unread = query.open(partition(1), from); !unread.isEmpty(); ) {
      UnreadRows before = unread;
      UnreadRows.Fetched page = call(call -> before.fetch(pageSize, call));
      page.rows().forEach(row -> all.add(Partition.of(row, row.size()).values()));
      unread = page.rest();
      assertThat(unread.reached())
          .isEqualTo(all.isEmpty() ? from : all.get(all.size() - 1).get(prefix.size()));
    }
    return all;
  }

  private <T> T call(Function<Call, CompletableFuture<T>> work) {
    Call call = engine.beginBlocking(engine.policies("k"), Operation.JOB, CallOptions.none());
    return engine.join(call, Futures.start(() -> work.apply(call)), Function.identity());
  }

  private static Partition partition(int k) {
    return new Partition(List.of(integer(k)));
  }

  private static ByteBuffer integer(int value) {
    return ByteBuffer.allocate(Integer.BYTES).putInt(0, value);
  }
}
