package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Paging;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Wide rows are merged by their keys, and only those of the page are fetched. */
class KeysFirstTest {
  private static final String BODY = "x".repeat(100_000);
  private static final Twin<Document> TWIN =
      Twin.create(
          Document.class, "folder text, id int, body text", "folder", "bucket int", "id DESC");

  record Document(String folder, int id, String body) {}

  record Scan(String folder, Instant at, String body) {}

  @AutoClose private final Instances instances = new Instances();
  private final Script script = new Script(SESSION);
  private final Saltpan pan = instances.start(script.session());
  private final String folder = Twin.freshKey();
  private final AtomicInteger bodies = new AtomicInteger();

  /** A new handle knows nothing of the size of the rows. */
  private BucketedTable<Document> open() {
    return TWIN.in(pan).buckets("bucket", 64).open();
  }

  private List<Document> fill(BucketedTable<Document> table, String key, int count, String body) {
    List<Document> rows =
        IntStream.range(0, count).mapToObj(i -> new Document(key, count - i, body + i)).toList();
    table.putAll(rows);
    return rows;
  }

  private static boolean fetchesBodies(Script.Sent sent) {
    return sent.isRead() && sent.cql().contains("body");
  }

  private void countBodies() {
    bodies.set(0);
    script.reply(
        sent ->
            sent.execute()
                .whenComplete(
                    (answer, error) ->
                        bodies.addAndGet(fetchesBodies(sent) ? answer.remaining() : 0)));
  }

  /** Runs an action on another thread, between the read of the keys and that of their rows. */
  private void beforeLookups(Runnable action) {
    CompletableFuture<Void> reached = new CompletableFuture<>();
    CompletableFuture<Void> done = reached.thenRunAsync(action);
    script.reply(
        sent -> {
          if (!fetchesBodies(sent)) {
            return sent.execute();
          }
          reached.complete(null);
          return done.thenCompose(unused -> sent.execute());
        });
  }

  @Test
  void onlyTheRowsOfAPageAreFetchedAndEveryReadEqualsTheTwin() {
    TWIN.insert(fill(open(), folder, 90, BODY));
    List<Document> expected = TWIN.select("folder = ?", folder);

    for (int k : new int[] {1, 30}) {
      Query<Document> query = open().query(folder);
      for (int read = 0; read < 2; read++) {
        countBodies();
        assertThat(query.first(k).items()).isEqualTo(expected.subList(0, k));
        assertThat(bodies).hasValue(k);
      }
    }
    Paging.assertReads(open().query(folder), 20, expected);
    Paging.assertReads(
        open().query(folder).reversed().gt("id", 50),
        15,
        TWIN.select("folder = ? AND id > 50 ORDER BY id ASC", folder));
  }

  @Test
  void narrowRowsAreFetchedWholeOnceTheyAreKnownToBe() {
    List<Document> rows = fill(open(), folder, 500, "short");
    Query<Document> query = open().query(folder);
    assertThat(query.first(100).items()).isEqualTo(rows.subList(0, 100));

    countBodies();
    Page<Document> page = query.first(100);

    assertThat(page.items()).isEqualTo(rows.subList(0, 100));
    assertThat(page.cost().rowsFetched()).isEqualTo(bodies.get());
  }

  @Test
  void aWideKeyAmongNarrowOnesIsNotFetchedManyTimesOver() {
    BucketedTable<Document> table = open();
    fill(table, "narrow" + folder, 200, "short");
    table.query("narrow" + folder).first(1);
    List<Document> wide = fill(open(), folder, 90, BODY);

    countBodies();
    assertThat(table.query(folder).first(1).items()).containsExactly(wide.get(0));
    assertThat(bodies).hasValue(1);
  }

  @Test
  void rowsThatAreDeletedOnceTheirKeysAreReadGiveWayToTheNext() {
    BucketedTable<Document> other = TWIN.in(instances.start()).buckets("bucket", 64).open();
    List<Document> rows = fill(other, folder, 12, BODY);
    Query<Document> query = open().query(folder);
    beforeLookups(() -> other.query(folder).gt("id", 7).deleteAll());

    Page<Document> page = query.first(3);

    assertThat(page.items()).isEqualTo(rows.subList(5, 8));
    assertThat(query.after(page.nextCursor().orElseThrow()).first(9).items())
        .isEqualTo(rows.subList(8, 12));
  }

  @Test
  void aResizeOnceTheKeysAreReadLosesNoRow() {
    String name =
        Twin.table("folder text, bucket int, id int, body text", "folder, bucket", "id DESC");
    BucketedTable<Document> other =
        instances.start().table(name, Document.class).buckets("bucket", 8).open();
    List<Document> rows = fill(other, folder, 12, BODY);
    Query<Document> query =
        pan.table(name, Document.class)
            .open()
            .with(CallOptions.none().withDeadline(Duration.ofMinutes(1)))
            .query(folder);
    beforeLookups(() -> other.resize(3).allKeys().run());

    assertThat(query.first(5).items()).isEqualTo(rows.subList(0, 5));
  }

  @Test
  void wideRowsThatAMergeFetchedAndDroppedAreNotFetchedAgain() {
    BucketedTable<Document> other = TWIN.in(instances.start()).buckets("bucket", 64).open();
    fill(other, folder, 60, BODY);
    Document top = new Document(folder, 100, "short");
    other.put(top);
    Query<Document> query = open().query(folder);
    // The first read sees only the narrow row, and so the second fetches whole rows.
    query.first(1);
    query.first(1);

    countBodies();
    for (int read = 0; read < 10; read++) {
      assertThat(query.first(1).items()).containsExactly(top);
    }
    assertThat(bodies).hasValue(10);
  }

  @Test
  void aKeyThatThisInstanceHasWidenedIsReadByKeys() {
    BucketedTable<Document> table = open();
    fill(table, folder, 60, "short");
    table.query(folder).first(1);
    List<Document> wide = fill(table, folder, 60, BODY);

    countBodies();
    assertThat(table.query(folder).first(1).items()).containsExactly(wide.get(0));
    assertThat(bodies).hasValue(1);
  }

  @Test
  void aNarrowKeyAmongWideOnesIsNotLookedUpRowByRow() {
    BucketedTable<Document> table = open();
    List<Document> narrow = fill(table, folder, 500, "short");
    fill(table, "wide" + folder, 1, "x".repeat(20_000));

    Page<Document> page = table.query(folder).first(500);

    assertThat(page.items()).isEqualTo(narrow);
    assertThat(page.cost().requests()).isLessThan(100);
  }

  @Test
  void theSearchPastAPageOpensFewPeriodsOfAWideKeyAtOnce() {
    Instant now = Instant.now();
    BucketedTable<Scan> scans =
        pan.table(
                Twin.table(
                    "folder text, day text, at timestamp, body text", "folder, day", "at DESC"),
                Scan.class)
            .timeBuckets("day", "at", Duration.ofDays(1))
            .earliest(now.minus(Duration.ofDays(200)))
            .oneRowPerInstant()
            .open();
    scans.put(new Scan(folder, now, BODY.repeat(40)));
    scans.putAll(
        IntStream.range(70, 140)
            .mapToObj(day -> new Scan(folder, now.minus(Duration.ofDays(day)), "short"))
            .toList());

    Page<Scan> page = scans.query(folder).first(1);

    assertThat(page.nextCursor()).isPresent();
    assertThat(page.cost().rowsFetched()).isLessThan(10);
  }
}
