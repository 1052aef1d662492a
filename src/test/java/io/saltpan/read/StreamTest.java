package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertPages;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.BucketedTable;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Long reads, of many rows or of awkward ones. */
class StreamTest {
  record Item(String k, int id, ByteBuffer body) {}

  record Id(int id) {}

  private static final Script SCRIPT = new Script(SESSION);
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SCRIPT.session()).build();
  private static final BucketedTable<Item> ITEMS =
      PAN.table(
              Twin.table("k text, bucket int, id int, body blob", "k, bucket", "id ASC"),
              Item.class)
          .buckets("bucket", 8)
          .open();
  private static final List<Item> MANY =
      IntStream.range(0, 30_000).mapToObj(i -> new Item("many", i, null)).toList();

  private final AtomicInteger fetched = new AtomicInteger();

  @BeforeAll
  static void fill() {
    ITEMS.putAll(MANY);
  }

  @BeforeEach
  void countFetchedRows() {
    SCRIPT.reply(
        sent -> sent.execute().whenComplete((rows, e) -> fetched.addAndGet(rows.remaining())));
    SCRIPT.takeRequests();
  }

  @Test
  void aStreamFetchesEachRowOnceAndACountFewOfThem() {
    assertThat(ITEMS.query("many").stream().toList()).isEqualTo(MANY);
    assertThat(fetched.getAndSet(0)).isEqualTo(MANY.size());

    assertThat(ITEMS.query("many").count()).isEqualTo(MANY.size());
    assertThat(fetched).hasValueLessThan(MANY.size() / 4);
  }

  @Test
  void aPageMayBeLargerThanTheServersOwn() {
    assertPages(ITEMS.query("many"), 100_000, MANY);
  }

  @Test
  void closingAStreamStopsTheFetching() {
    CompletableFuture<Void> release = new CompletableFuture<>();
    AtomicInteger sent = new AtomicInteger();
    // Closing the instance waits for its calls, so none can send anything later.
    try (Saltpan pan = Saltpan.builder(SCRIPT.session()).build()) {
      String table = Twin.table("k text, id int, body blob", "k", "id ASC");
      BucketedTable<Item> items = pan.table(table, Item.class).open();
      items.putAll(MANY.subList(0, 2000));
      SCRIPT.reply(
          request ->
              sent.incrementAndGet() == 1
                  ? request.execute()
                  : release.thenCompose(go -> request.execute()));
      Stream<Item> stream = items.query("many").stream();
      assertThat(sent).as("requests before the first row is wanted").hasValue(0);
      Iterator<Item> rows = stream.iterator();
      for (int i = 0; i < 65; i++) {
        assertThat(rows.next()).isEqualTo(MANY.get(i));
      }
      await().until(() -> sent.get() == 2);

      stream.close();
      release.complete(null);

      assertThatThrownBy(rows::next)
          .isInstanceOf(SaltpanException.class)
          .hasMessageContaining("closed");
    }
    assertThat(sent).hasValue(2);
  }

  @Test
  void aStreamFailsWhereABucketDoes() {
    SCRIPT.reply(
        sent ->
            sent.bucket() == 3 && sent.first().getPagingState() != null
                ? CompletableFuture.failedFuture(new InvalidQueryException(null, "refused"))
                : sent.execute());
    List<Item> read = new ArrayList<>();

    assertThatThrownBy(() -> ITEMS.query("many").stream().forEach(read::add))
        .isInstanceOfSatisfying(
            RequestFailedException.class, e -> assertThat(e.buckets()).containsExactly(3));
    assertThat(read).isNotEmpty().isEqualTo(MANY.subList(0, read.size()));
  }

  @Test
  void wideRowsAreFetchedAFewAtATime() {
    ByteBuffer body = ByteBuffer.allocate(100_000);
    ITEMS.putAll(IntStream.range(0, 600).mapToObj(i -> new Item("wide", i, body)).toList());
    AtomicInteger consumed = new AtomicInteger();

    ITEMS.query("wide").stream()
        .forEach(
            item -> {
              assertThat(item).isEqualTo(new Item("wide", consumed.getAndIncrement(), body));
              assertThat(fetched.get() - consumed.get()).as("rows held, of 100 KB").isLessThan(400);
            });

    assertThat(consumed).hasValue(600);
  }

  /** Each null is a tombstone, and the server fails a request that passes 100,000. */
  @Test
  void rowsWithThirtyNullsStayUnderTheTombstoneLimit() {
    String columns =
        IntStream.range(0, 30).mapToObj(i -> ", v" + i + " int").collect(Collectors.joining());
    String name = Twin.table("k int, bucket int, id int" + columns, "k, bucket", "id ASC");
    BucketedTable<Integer> table =
        PAN.<Integer>table(
                name,
                row -> row.getInt("id"),
                (id, bound) -> {
                  bound = bound.setInt("k", 0).setInt("id", id);
                  for (int i = 0; i < 30; i++) {
                    bound = bound.setToNull("v" + i);
                  }
                })
            .buckets("bucket", 1)
            .open();
    List<Integer> ids = IntStream.range(0, 8000).boxed().toList();
    table.putAll(ids);

    assertThat(table.query(0).first(8000).items()).isEqualTo(ids);
    assertThat(table.query(0).stream().toList()).isEqualTo(ids);
    assertThat(PAN.table(name, Id.class).buckets("bucket", 1).open().query(0).count())
        .isEqualTo(8000);
  }
}
