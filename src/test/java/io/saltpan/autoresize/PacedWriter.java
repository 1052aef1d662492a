package io.saltpan.autoresize;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.AutoResize;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.ChildJvm;
import io.saltpan.testing.Resizing.Item;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A service in a JVM of its own, with autoResize and the default lease. It writes in rounds at a
 * steady rate, reads one row of each round back, and repeats no call that fails.
 */
final class PacedWriter extends ChildJvm {
  static final int WRITERS = 3;

  private static final String ACKNOWLEDGED = "round ";
  private static final int MAX_OPEN_ROUNDS = 200;

  /** What all writers of a table do. A round has a row for each hot key and one quiet key. */
  record Load(String table, int threshold, int hotKeys, int quietKeys) {

    /** Each writer alone stays at 40% of the threshold, so only their sum shows a key as hot. */
    int roundsPerSecond() {
      return threshold * 2 / 5;
    }

    List<String> hot() {
      return IntStream.range(0, hotKeys).mapToObj(i -> "hot" + i).toList();
    }

    /** The rows of a round. Writers number their rounds apart, from {@link #WRITERS} up. */
    List<Item> rowsOf(int round) {
      Stream<String> quiet = Stream.of(quietKey(round % quietKeys));
      return Stream.concat(hot().stream(), quiet).map(key -> item(key, round)).toList();
    }
  }

  final int number;

  PacedWriter(String contactPoints, Load load, int number) throws IOException {
    super(
        PacedWriter.class,
        contactPoints,
        load.table(),
        "" + load.threshold(),
        "" + load.hotKeys(),
        "" + load.quietKeys(),
        "" + number);
    this.number = number;
  }

  static String quietKey(int index) {
    return "quiet" + index;
  }

  static Item item(String key, int id) {
    return new Item(key, id, "item " + id, id);
  }

  static TableBuilder<Item> table(Saltpan pan, String name) {
    return pan.table(name, Item.class)
        .buckets("bucket", 1)
        .options(CallOptions.none().withConsistency(LOCAL_QUORUM));
  }

  void startWriting() throws IOException {
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
  }

  /** The rounds of which every row was acknowledged. */
  List<Integer> rounds() {
    return lines.stream()
        .filter(line -> line.startsWith(ACKNOWLEDGED))
        .map(line -> Integer.valueOf(line.substring(ACKNOWLEDGED.length())))
        .toList();
  }

  /** All else that it has printed: its log, and the calls that failed. */
  List<String> log() {
    return lines.stream().filter(line -> !line.startsWith(ACKNOWLEDGED)).toList();
  }

  boolean logged(String text) {
    return log().stream().anyMatch(line -> line.contains(text));
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    System.setProperty("org.slf4j.simpleLogger.log.io.saltpan.internal.autoresize", "info");
    int[] numbers = Stream.of(args).skip(1).mapToInt(Integer::parseInt).toArray();
    Load load = new Load(args[0], numbers[0], numbers[1], numbers[2]);
    try (Saltpan pan = Saltpan.builder(Cassandra.shared().session()).build()) {
      BucketedTable<Item> table =
          table(pan, load.table()).autoResize(AutoResize.above(load.threshold())).open();
      System.out.println("ready");
      if (System.in.read() >= 0) {
        writeUntilInputEnds(table, load, numbers[3]);
      }
    }
  }

  private static void writeUntilInputEnds(BucketedTable<Item> table, Load load, int number)
      throws IOException, InterruptedException {
    AtomicInteger round = new AtomicInteger(number);
    Semaphore open = new Semaphore(MAX_OPEN_ROUNDS);
    ScheduledExecutorService pacer = Executors.newSingleThreadScheduledExecutor();
    var unused =
        pacer.scheduleAtFixedRate(
            () -> {
              open.acquireUninterruptibly();
              int id = round.addAndGet(WRITERS);
              var unusedRound =
                  CompletableFuture.completedFuture(load.rowsOf(id))
                      .thenCompose(rows -> writeAndRead(table, rows))
                      .whenComplete(
                          (done, error) -> {
                            System.out.println(
                                error == null ? ACKNOWLEDGED + id : "failed: " + error);
                            open.release();
                          });
            },
            0,
            1_000_000 / load.roundsPerSecond(),
            MICROSECONDS);
    System.in.readAllBytes();
    pacer.shutdown();
    assertThat(pacer.awaitTermination(1, MINUTES)).isTrue();
    open.acquire(MAX_OPEN_ROUNDS);
  }

  private static CompletableFuture<Void> writeAndRead(BucketedTable<Item> table, List<Item> rows) {
    Item hot = rows.get(0);
    return CompletableFuture.allOf(
            rows.stream()
                .map(row -> table.putAsync(row).toCompletableFuture())
                .toArray(CompletableFuture<?>[]::new))
        .thenCompose(written -> table.getAsync(hot.shelf(), hot.id()))
        .thenAccept(found -> assertThat(found).contains(hot));
  }
}
