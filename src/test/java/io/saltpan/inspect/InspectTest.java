package io.saltpan.inspect;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.saltpan.BucketedTable;
import io.saltpan.HotKey;
import io.saltpan.Inspection;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class InspectTest {
  private static final String ITEMS =
      "(shelf text, bucket int, box int, id int, name text, PRIMARY KEY ((shelf, bucket), box, id))";
  private static final String LINES =
      "(level text, day date, bucket int, at timestamp, id int, text text, PRIMARY KEY ((level, day, bucket), at, id))";

  record Item(String shelf, int box, int id, String name) {}

  record Line(String level, Instant at, int id, String text) {}

  private final Saltpan pan = Saltpan.builder(SESSION).build();

  @AfterEach
  void close() {
    pan.close();
  }

  private static List<Item> items(String shelf, int count) {
    return IntStream.range(0, count).mapToObj(i -> new Item(shelf, i % 2, i, "abcd")).toList();
  }

  @Test
  void theCountsAreTheServersOwn() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = pan.table(name, Item.class).buckets("bucket", 8).open();
    table.putAll(items("secret", 4000));
    table.putAll(items("other", 100));

    Inspection inspection = table.inspect("secret");

    assertThat(inspection.buckets()).hasSize(8);
    for (Inspection.Bucket bucket : inspection.buckets()) {
      String count = "SELECT count(*) FROM " + name + " WHERE shelf = 'secret' AND bucket = ?";
      assertThat(bucket.rows()).isEqualTo(SESSION.execute(count, bucket.number()).one().getLong(0));
      assertThat(bucket.bytes()).isEqualTo(12 * bucket.rows());
      assertThat(bucket.nodes()).hasSize(1);
    }
    long fullest =
        inspection.buckets().stream().mapToLong(Inspection.Bucket::rows).max().orElseThrow();
    assertThat(inspection.skew()).isEqualTo(fullest / 500.0);
    assertThat(inspection.complete()).isTrue();
    assertThat(inspection.findings()).isEmpty();
    assertThat(inspection.nodes().stream().mapToDouble(Inspection.NodeShare::share).sum())
        .isCloseTo(1, within(1e-9));
    assertThat(inspection.toString())
        .contains(name + ": 4,000 rows in 8 buckets", "#".repeat(32))
        .doesNotContain("secret");
  }

  @Test
  void aLimitStopsTheCountAndProgressIsReported() {
    BucketedTable<Item> table = pan.table(Db.table(ITEMS), Item.class).buckets("bucket", 4).open();
    table.putAll(items("hot", 3000));
    List<Long> progress = new ArrayList<>();

    Inspection inspection = table.query("hot").inspect(1000, progress::add);

    assertThat(inspection.rows()).isEqualTo(1000);
    assertThat(inspection.complete()).isFalse();
    assertThat(inspection.skew()).isLessThan(1.3);
    assertThat(progress).hasSizeGreaterThan(1).isSorted().endsWith(1000L);
    assertThat(table.query("hot").inspect(3000, rows -> {}).complete()).isTrue();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.query("a").orKey("b").inspect(1, rows -> {}));
  }

  @Test
  void rowsInTheWrongBucketAreFoundEvenWhereReadsDoNotLook() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = pan.table(name, Item.class).buckets("bucket", 4).open();
    for (int bucket : new int[] {0, 1, 2, 3, 31}) {
      SESSION.execute(
          "INSERT INTO " + name + " (shelf, bucket, box, id) VALUES ('hot', ?, 1, 1)", bucket);
    }

    Inspection inspection = table.inspect("hot");

    assertThat(inspection.misplaced()).isEqualTo(4);
    assertThat(inspection.buckets())
        .extracting(Inspection.Bucket::number)
        .containsExactly(0, 1, 2, 3, 31);
    assertThat(inspection.findings())
        .singleElement()
        .asString()
        .contains("4 rows are in the wrong bucket");
  }

  @Test
  void aPoorSpreadColumnIsAFinding() {
    BucketedTable<Item> table =
        pan.table(Db.table(ITEMS), Item.class).buckets("bucket", 8).spreadBy("box").open();
    table.putAll(items("hot", 1000));

    assertThat(table.inspect("hot").findings())
        .singleElement()
        .asString()
        .contains("times its share");
  }

  @Test
  void partitionsThatWillOutgrowTheLimitAreFoundEarly() {
    Instant now = Instant.now();
    // 10 KB a second is 864 MB a day.
    List<Line> lines =
        IntStream.range(0, 120)
            .mapToObj(i -> new Line("E", now.minusSeconds(i), i, "x".repeat(10_000)))
            .toList();
    List<Inspection> inspections = new ArrayList<>();
    for (int count : new int[] {2, 16}) {
      BucketedTable<Line> table =
          pan.table(Db.table(LINES), Line.class)
              .buckets("bucket", count)
              .timeBuckets("day", "at", Duration.ofDays(1))
              .open();
      table.putAll(lines);
      table.put(new Line("E", now.minus(Duration.ofDays(5)), 0, "beyond the last two periods"));
      inspections.add(table.inspect("E"));
    }

    assertThat(inspections).allMatch(inspection -> inspection.rows() == 120);
    assertThat(inspections.get(0).findings())
        .singleElement()
        .asString()
        .contains("about 436 MB", "shorter periods");
    assertThat(inspections.get(1).findings()).isEmpty();
  }

  @Test
  void theHottestKeysStandOutAmongManyColdOnes() {
    BucketedTable<Item> table = pan.table(Db.table(ITEMS), Item.class).buckets("bucket", 2).open();
    table.putAll(
        IntStream.range(0, 3000)
            .mapToObj(
                i -> new Item(i % 2 == 0 ? "hot" : i % 10 == 1 ? "warm" : "cold " + i, 0, i, ""))
            .toList());

    List<HotKey> keys = table.hotKeys();

    assertThat(keys).extracting(HotKey::key).startsWith(List.of("hot"), List.of("warm"));
    assertThat(keys.get(0).share()).isCloseTo(0.5, within(0.005));
    assertThat(keys.get(1).share()).isCloseTo(0.1, within(0.005));
  }
}
