package io.saltpan.counter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.CallOptions;
import io.saltpan.Counters;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.testing.ChildJvm;
import io.saltpan.testing.Instances;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * On three nodes: writers that start together, and writers in JVMs of their own while a node and a
 * writer are killed.
 */
@Tag("soak")
class CountersOnThreeNodesTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final int ADDS_PER_ROUND = 40;
  private static final int STARTING_TOGETHER = 16;

  @Test
  void acknowledgedAddsCountOnceAndFailedOnesAtMostOnce() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(3);
        Instances instances = new Instances()) {
      CqlSession session = instances.closing(connect(cluster));
      Counters likes = open(instances.closing(pan(session)));
      ChildJvm steady = instances.closing(new ChildJvm(Adder.class, cluster.contactPoints()));
      ChildJvm killed = instances.closing(new ChildJvm(Adder.class, cluster.contactPoints()));
      awaitRounds(steady, killed);

      steady.signal("STOP");
      killed.kill();
      ChildJvm restarted = instances.closing(new ChildJvm(Adder.class, cluster.contactPoints()));
      awaitRounds(restarted);
      steady.signal("CONT");
      awaitRounds(steady, restarted);
      cluster.node(1).kill();
      awaitRounds(steady, restarted);
      steady.finish();
      restarted.finish();

      List<ChildJvm> all = List.of(steady, killed, restarted);
      assertThat(likes.get("plain"))
          .isBetween(numbers(all, "acknowledged ").sum(), numbers(all, "sending ").sum());
      assertThat(likes.get("events"))
          .isBetween(
              numbers(all, "committed ").max().orElseThrow(),
              numbers(all, "delivering ").max().orElseThrow());
    }
  }

  @Test
  void instancesThatStartTogetherCreateOneTableAndAllAdd() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (LocalCluster cluster = LocalCluster.start(3);
        Instances instances = new Instances()) {
      CqlSession session = instances.closing(connect(cluster));
      CyclicBarrier together = new CyclicBarrier(STARTING_TOGETHER);
      Callable<Counters> startAndAdd =
          () -> {
            Saltpan pan = instances.closing(Saltpan.builder(session).build());
            together.await();
            Counters likes = open(pan);
            likes.with(CallOptions.none().withDeadline(PATIENCE)).add(1, "plain");
            return likes;
          };

      for (Future<Counters> started :
          threads.invokeAll(Collections.nCopies(STARTING_TOGETHER, startAndAdd))) {
        assertThat(started.get().get("plain")).isEqualTo(STARTING_TOGETHER);
      }
    } finally {
      threads.shutdown();
    }
  }

  /** Creates the keyspace, and connects. */
  private static CqlSession connect(LocalCluster cluster) {
    cluster.changeSchema(
        "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}");
    return cluster
        .sessionBuilder(
            options ->
                options.withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
        .build();
  }

  private static LongStream numbers(List<ChildJvm> writers, String prefix) {
    return writers.stream()
        .flatMap(writer -> writer.lines.stream())
        .filter(line -> line.startsWith(prefix))
        .mapToLong(line -> Long.parseLong(line.substring(prefix.length())));
  }

  private static void awaitRounds(ChildJvm... writers) {
    for (ChildJvm writer : writers) {
      long rounds = writer.said("committed");
      await().atMost(PATIENCE).until(() -> writer.said("committed") > rounds + 20);
    }
  }

  private static Saltpan pan(CqlSession session) {
    return Saltpan.builder(session)
        .layoutLease(Duration.ofSeconds(2))
        .maxClockSkew(Duration.ofMillis(100))
        .build();
  }

  private static Counters open(Saltpan pan) {
    return pan.counters("ks.likes").key("post", DataTypes.TEXT).open();
  }

  /**
   * Adds until its input ends, and checks each read. Every one delivers the same events from the
   * first.
   */
  public static final class Adder {
    public static void main(String[] args) throws IOException {
      CompletableFuture<Void> stopping = new CompletableFuture<>();
      new Thread(
              () -> {
                boolean unused = new Scanner(System.in, UTF_8).hasNext();
                stopping.complete(null);
              })
          .start();
      int status = 0;
      try (Saltpan pan = pan(Cassandra.shared().session())) {
        Counters likes = open(pan);
        for (long committed = 0; !stopping.isDone(); ) {
          committed = round(likes, committed);
        }
      } catch (RuntimeException | AssertionError e) {
        System.out.println(e);
        status = 1;
      }
      System.exit(status);
    }

    private static long round(Counters likes, long committed) {
      System.out.println("sending " + ADDS_PER_ROUND);
      System.out.println("acknowledged " + succeeding(i -> likes.addAsync(1, "plain")));
      System.out.println("delivering " + (committed + ADDS_PER_ROUND));
      if (succeeding(i -> likes.from("clicks", committed + i).addAsync(1, "events"))
          < ADDS_PER_ROUND) {
        return committed;
      }
      System.out.println("committed " + (committed + ADDS_PER_ROUND));
      long seen =
          likes
              .getAsync("events")
              .exceptionally(error -> Long.MAX_VALUE)
              .toCompletableFuture()
              .join();
      assertThat(seen).isGreaterThanOrEqualTo(committed + ADDS_PER_ROUND);
      return committed + ADDS_PER_ROUND;
    }

    private static long succeeding(IntFunction<CompletionStage<Void>> add) {
      return IntStream.range(0, ADDS_PER_ROUND)
          .mapToObj(i -> add.apply(i).handle((unused, error) -> error == null))
          .toList()
          .stream()
          .filter(outcome -> outcome.toCompletableFuture().join())
          .count();
    }
  }
}
