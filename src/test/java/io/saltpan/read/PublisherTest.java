package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.google.common.collect.Lists;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.testing.Db;
import io.saltpan.testing.Resizing.Item;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.parallel.Execution;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;
import org.testng.SkipException;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;

/** A query's publisher, by the Reactive Streams TCK and against a stream of the same rows. */
class PublisherTest {
  private static final int ROWS = 6000;
  private static final String TABLE = Db.table(ITEMS);
  @AutoClose private static final Saltpan pan = Saltpan.builder(SESSION).build();
  private static final BucketedTable<Item> table =
      pan.table(TABLE, Item.class).buckets("bucket", 4).open();

  @BeforeAll
  static void fill() {
    table.putAll(items("a", ROWS));
  }

  private static final class Verification extends FlowPublisherVerification<Item> {
    Verification() {
      // It waits long for a signal that is due, and briefly to see that none comes.
      super(new TestEnvironment(10_000, 100, 20), 300);
    }

    @Override
    public Flow.Publisher<Item> createFlowPublisher(long elements) {
      return table.query("a").lt("id", (int) elements).publisher();
    }

    @Override
    public Flow.Publisher<Item> createFailedFlowPublisher() {
      return table.query("a").eq("id", 1).gt("id", 0).publisher();
    }

    @Override
    public long maxElementsFromPublisher() {
      return ROWS;
    }
  }

  /**
   * The TCK is written for TestNG, which marks its tests by an annotation and skips by an
   * exception.
   */
  @TestFactory
  @Execution(CONCURRENT)
  Stream<DynamicTest> theTck() {
    return Stream.of(Verification.class.getMethods())
        .filter(
            method ->
                method.isAnnotationPresent(org.testng.annotations.Test.class)
                    && !method.getName().startsWith("untested"))
        .map(method -> DynamicTest.dynamicTest(method.getName(), () -> run(method)));
  }

  private static void run(Method test) throws Throwable {
    Verification verification = new Verification();
    verification.setUp();
    try {
      test.invoke(verification);
    } catch (InvocationTargetException e) {
      // This one needs more than two billion rows.
      if (!(e.getCause() instanceof SkipException)
          || !test.getName().contains("mustNotSignalOnErrorWhenPendingAboveLongMaxValue")) {
        throw e.getCause();
      }
      Assumptions.abort(e.getCause().getMessage());
    }
  }

  @Test
  void itGivesTheRowsOfAStreamToEachSubscriber() {
    Query<Item> query =
        table.query("a").before(table.query("a").first(5000).nextCursor().orElseThrow());

    Flux<Item> rows = JdkFlowAdapter.flowPublisherToFlux(query.publisher());

    assertThat(rows.collectList().block()).isEqualTo(items("a", 5000));
    assertThat(rows.limitRate(7).collectList().block()).isEqualTo(items("a", 5000));
  }

  @Test
  void aSubscriberThatAsksForLittleIsSentLittleAndNeverOnADriversThread() {
    SimpleMeterRegistry meters = new SimpleMeterRegistry();
    try (Saltpan own = Saltpan.builder(SESSION).metrics(meters).build()) {
      Flux<Item> rows =
          JdkFlowAdapter.flowPublisherToFlux(
              own.table(TABLE, Item.class).open().query("a").publisher());

      List<String> threads =
          rows.take(3).map(row -> Thread.currentThread().getName()).collectList().block();

      assertThat(threads).hasSize(3).allMatch(name -> name.startsWith("saltpan-callback"));
    }
    assertThat(meters.counter("saltpan.rows.fetched", "table", TABLE).count())
        .isBetween(3.0, ROWS / 2.0);
  }

  /** Keeps what it is sent, and asks only when the test does. */
  private static class Reader<T> implements Flow.Subscriber<T> {
    final List<T> rows = Collections.synchronizedList(new ArrayList<>());
    final Set<String> threads = ConcurrentHashMap.newKeySet();
    final CompletableFuture<Boolean> end = new CompletableFuture<>();
    Flow.Subscription subscription;

    Reader<T> take(Query<T> query, int count) {
      query.publisher().subscribe(this);
      subscription.request(count);
      await()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(5))
          .until(() -> rows.size() == count || end.isDone());
      return this;
    }

    CompletableFuture<Boolean> rest() {
      subscription.request(Long.MAX_VALUE);
      return end.orTimeout(20, TimeUnit.SECONDS);
    }

    @Override
    public void onSubscribe(Flow.Subscription given) {
      subscription = given;
    }

    @Override
    public void onNext(T row) {
      threads.add(Thread.currentThread().getName());
      rows.add(row);
    }

    @Override
    public void onError(Throwable error) {
      end.completeExceptionally(error);
    }

    @Override
    public void onComplete() {
      end.complete(true);
    }
  }

  @Test
  void itEndsAtABeforeCursorWithoutFurtherDemand() {
    String cursor = table.query("a").first(3).nextCursor().orElseThrow();

    Reader<Item> reader = new Reader<Item>().take(table.query("a").before(cursor), 3);

    assertThat(reader.end).succeedsWithin(Duration.ofSeconds(10));
    assertThat(reader.rows).isEqualTo(items("a", 3));
  }

  @Test
  void allRowsComeOnTheCallersExecutorWhoeverAsks() {
    ExecutorService executor = Executors.newSingleThreadExecutor(task -> new Thread(task, "own"));
    try (Saltpan own = Saltpan.builder(SESSION).executor(executor).build()) {
      Query<Item> query = own.table(TABLE, Item.class).open().query("a").lt("id", 500);
      List<Reader<Item>> readers =
          Stream.generate(() -> new Reader<Item>().take(query, 1)).limit(20).toList();

      readers.stream().map(Reader::rest).toList().forEach(CompletableFuture::join);

      for (Reader<Item> reader : readers) {
        assertThat(reader.rows).isEqualTo(items("a", 500));
        assertThat(reader.threads).containsExactly("own");
      }
    } finally {
      executor.shutdown();
    }
  }

  @Test
  void theNextChunkIsFetchedWhileASubscriberHoldsTheExecutor() {
    ExecutorService executor = Executors.newSingleThreadExecutor();
    SimpleMeterRegistry meters = new SimpleMeterRegistry();
    try (Saltpan own = Saltpan.builder(SESSION).executor(executor).metrics(meters).build()) {
      Reader<Item> slow =
          new Reader<>() {
            @Override
            public void onNext(Item row) {
              await()
                  .until(
                      () ->
                          meters
                                  .get("saltpan.calls")
                                  .tags("operation", "stream", "outcome", "ok")
                                  .timer()
                                  .count()
                              == 2);
              super.onNext(row);
            }
          };

      slow.take(own.table(TABLE, Item.class).open().query("a"), 1);

      assertThat(slow.rows).isEqualTo(items("a", 1));
    } finally {
      executor.shutdown();
    }
  }

  @Test
  void closingMidWayFailsItAfterTheRowsThatWereFetched() {
    Reader<Item> reader;
    try (Saltpan own = Saltpan.builder(SESSION).build()) {
      reader = new Reader<Item>().take(own.table(TABLE, Item.class).open().query("a"), 1);
    }

    assertThatThrownBy(reader.rest()::join)
        .hasCauseInstanceOf(SaltpanException.class)
        .hasMessageContaining("closed");
    assertThat(reader.rows).isEqualTo(items("a", reader.rows.size()));
  }

  @Test
  void anErrorFromTheReaderReachesTheSubscriber() {
    Error error = new ExceptionInInitializerError();
    BucketedTable<Item> broken =
        pan.<Item>table(
                TABLE,
                row -> {
                  throw error;
                },
                (item, columns) -> {})
            .open();

    assertThatThrownBy(new Reader<Item>().take(broken.query("a"), 1).end::join)
        .cause()
        .isSameAs(error);
  }

  @Test
  void aRankingsMembersComeBestFirstAndARowThatCannotBeMappedFailsIt() {
    String name = Db.table(ITEMS);
    Ranking<Item> sizes = pan.table(name, Item.class).buckets("bucket", 2).openRanking("size");
    sizes.putAll(items("a", 100));
    record Sized(String shelf, int id, int size) {}
    table.put(new Item("no size", 1, "", null));

    assertThat(
            JdkFlowAdapter.flowPublisherToFlux(sizes.query("a").publisher()).collectList().block())
        .isEqualTo(Lists.reverse(items("a", 100)));
    assertThatThrownBy(
            JdkFlowAdapter.flowPublisherToFlux(
                    pan.table(TABLE, Sized.class).open().query("no size").publisher())
                ::blockLast)
        .isInstanceOf(SaltpanException.class)
        .hasMessageContaining("a primitive cannot hold");
  }
}
