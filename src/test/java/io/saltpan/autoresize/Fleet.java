package io.saltpan.autoresize;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.ALL;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static io.saltpan.autoresize.PacedWriter.WRITERS;
import static io.saltpan.autoresize.PacedWriter.item;
import static io.saltpan.autoresize.PacedWriter.quietKey;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.BatchableStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import com.google.common.collect.Lists;
import io.saltpan.BucketedTable;
import io.saltpan.Inspection;
import io.saltpan.Saltpan;
import io.saltpan.autoresize.PacedWriter.Load;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.testing.Resizing.Item;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** Three {@link PacedWriter}s on a table of quiet keys, and the checks of what they did. */
final class Fleet implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(10);
  private static final Duration POLL = Duration.ofMillis(500);

  private final CqlSession session;
  private final Load load;
  private final Saltpan pan;
  private final BucketedTable<Item> table;
  private final List<PacedWriter> writers = new ArrayList<>();
  private final Set<PacedWriter> killed = new HashSet<>();

  /** The seconds from the first hot write to each event, in order. */
  private final Map<String, Long> events = new LinkedHashMap<>();

  private long heatedAt;

  Fleet(LocalCluster cluster, CqlSession session, Load load) throws IOException {
    this.session = session;
    this.load = load;
    pan = Saltpan.builder(session).build();
    table = PacedWriter.table(pan, load.table()).open();
    loadQuietKeys();
    for (int number = 0; number < WRITERS; number++) {
      PacedWriter writer = new PacedWriter(cluster.contactPoints(), load, number);
      writers.add(writer);
      until("ready", () -> writer.log().contains("ready"));
    }
  }

  private List<Item> quietRows() {
    return IntStream.range(0, load.quietKeys()).mapToObj(i -> item(quietKey(i), 0)).toList();
  }

  /** In batches by replica, since a request for each key would take minutes on a small machine. */
  private void loadQuietKeys() {
    PreparedStatement insert =
        session.prepare(
            "INSERT INTO "
                + load.table()
                + " (shelf, bucket, id, name, size) VALUES (?, ?, ?, ?, ?)");
    TokenMap tokens = session.getMetadata().getTokenMap().orElseThrow();
    Map<Set<Node>, List<BatchableStatement<?>>> byReplicas =
        quietRows().stream()
            .<BatchableStatement<?>>map(
                row -> insert.bind(row.shelf(), 0, row.id(), row.name(), row.size()))
            .collect(
                groupingBy(
                    row -> tokens.getReplicas(row.getRoutingKeyspace(), row.getRoutingKey())));
    for (List<BatchableStatement<?>> rows : byReplicas.values()) {
      for (List<BatchableStatement<?>> part : Lists.partition(rows, 100)) {
        BatchStatement batch = BatchStatement.newInstance(BatchType.UNLOGGED, part);
        patiently("load", Duration.ofMillis(1))
            .untilAsserted(() -> session.execute(batch.setConsistencyLevel(ALL)));
      }
    }
  }

  void heatUp() throws IOException {
    heatedAt = System.nanoTime();
    for (PacedWriter writer : writers) {
      writer.startWriting();
    }
  }

  void note(String event) {
    events.putIfAbsent(event, Duration.ofNanos(System.nanoTime() - heatedAt).toSeconds());
  }

  /** The phase of the move in the stored layout, or "none". */
  String phase() {
    return layout().getOrDefault("move-phase", "none");
  }

  private Map<String, String> layout() {
    String[] name = load.table().split("\\.", 2);
    return session
        .execute(
            SimpleStatement.newInstance(
                    "SELECT bucketing FROM " + name[0] + ".saltpan_layouts WHERE table_name = ?",
                    name[1])
                .setConsistencyLevel(LOCAL_QUORUM)
                .setIdempotent(true))
        .one()
        .getMap(0, String.class, String.class);
  }

  /** Whether every hot key has a rule of its own and no move is left. Notes the phases it sees. */
  boolean isSpread() {
    Map<String, String> layout = layout();
    String phase = layout.getOrDefault("move-phase", "done");
    String rules = layout.getOrDefault("move-target", layout.get("rules"));
    boolean coversAll =
        load.hot().stream()
            .allMatch(key -> rules.contains(HexFormat.of().formatHex(key.getBytes(UTF_8)) + " "));
    if (coversAll) {
      note(phase);
    }
    return coversAll && phase.equals("done");
  }

  void awaitPhase(String phase) {
    until("the phase " + phase, () -> !isSpread() && phase().equals(phase));
  }

  void awaitLog(String text) {
    until(text, () -> writers.stream().anyMatch(writer -> writer.logged(text)));
  }

  /** Waits until every writer has had as many further rounds acknowledged as fit in some time. */
  void awaitRoundsWorth(Duration time) {
    List<Integer> before = writers.stream().map(writer -> writer.rounds().size()).toList();
    long more = time.toSeconds() * load.roundsPerSecond();
    until(
        "calls go on",
        () -> writers.stream().allMatch(w -> w.rounds().size() >= before.get(w.number) + more));
  }

  void until(String goal, Callable<Boolean> reached) {
    patiently(goal, POLL)
        .until(
            () -> {
              assertNoFailure();
              return reached.call();
            });
  }

  /** The test's own requests may time out on a node that has just started, and are repeated. */
  private ConditionFactory patiently(String goal, Duration poll) {
    return await(load.table() + ": " + goal)
        .atMost(PATIENCE)
        .pollInterval(poll)
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .ignoreExceptionsInstanceOf(DriverException.class);
  }

  /** Kills the writer that began the move, as {@code kill -9} does. */
  void killDecider() throws IOException, InterruptedException {
    List<PacedWriter> deciders =
        writers.stream().filter(writer -> writer.logged("autoResize takes a key")).toList();
    assertThat(deciders).hasSize(1);
    deciders.get(0).kill();
    deciders.get(0).process.waitFor();
    killed.addAll(deciders);
    note("decider killed");
  }

  private void assertNoFailure() {
    for (PacedWriter writer : writers) {
      assertThat(writer.log()).noneMatch(line -> line.startsWith("failed"));
      assertThat(writer.process.isAlive() || writer.process.exitValue() == 0)
          .as("whether it is well, after %s", writer.log())
          .isEqualTo(!killed.contains(writer));
    }
  }

  /** Stops the writers after some rounds under the final layout, and checks the table. */
  void finishAndCheck() throws IOException, InterruptedException {
    for (PacedWriter writer : writers) {
      if (!killed.contains(writer)) {
        int rounds = writer.rounds().size();
        until("more rounds", () -> writer.rounds().size() > rounds + load.roundsPerSecond());
        writer.finish();
      }
    }
    assertNoFailure();
    checkRows();
    for (int i = 0; i < load.quietKeys(); i += load.quietKeys() / 200) {
      String key = quietKey(i);
      // A slow read is hedged, which counts as a request, so each key gets a few tries.
      assertThat(
              Stream.generate(() -> table.query(key).first(100))
                  .limit(5)
                  .anyMatch(page -> page.cost().requests() == 1 && !page.items().isEmpty()))
          .as("whether %s is read with one request", key)
          .isTrue();
    }
    assertThat(layout().get("rules").split(";", -1))
        .as("the rules of keys")
        .filteredOn(rule -> !rule.startsWith("*"))
        .hasSize(load.hotKeys());
  }

  private void checkRows() {
    Set<Item> acknowledged = new HashSet<>(quietRows());
    writers.stream()
        .flatMap(writer -> writer.rounds().stream())
        .forEach(round -> acknowledged.addAll(load.rowsOf(round)));
    List<Item> stored = table.scan().stream().toList();
    Set<Item> distinct = new HashSet<>(stored);
    assertThat(distinct.size()).as("distinct rows").isEqualTo(stored.size());
    assertThat(acknowledged.stream().filter(row -> !distinct.contains(row))).as("lost").isEmpty();
    assertThat(stored.stream().filter(row -> !acknowledged.contains(row)))
        .as("rows that were not acknowledged")
        .allMatch(row -> killed.contains(writers.get(row.id() % WRITERS)));

    Map<String, List<Item>> byKey = stored.stream().collect(groupingBy(Item::shelf));
    for (String key : load.hot()) {
      assertThat(table.query(key).stream().toList())
          .isEqualTo(byKey.get(key).stream().sorted(Comparator.comparing(Item::id)).toList());
      Inspection inspection = table.inspect(key);
      assertThat(inspection.buckets()).hasSizeGreaterThanOrEqualTo(4).allMatch(b -> b.rows() > 0);
      assertThat(inspection.misplaced()).isZero();
    }
    System.out.printf(
        "%s: all %,d acknowledged rows are there, and the first hot key has %d buckets.%n",
        load.table(), acknowledged.size(), table.inspect(load.hot().get(0)).buckets().size());
  }

  @Override
  public void close() {
    writers.forEach(PacedWriter::close);
    pan.close();
    System.out.printf("%s: seconds from the first hot write: %s%n", load.table(), events);
    for (PacedWriter writer : writers) {
      writer.log().forEach(line -> System.out.printf("  writer %d: %s%n", writer.number, line));
    }
  }
}
