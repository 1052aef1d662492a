package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.cql.BoundStatement;
import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeleteTest {
  record Cell(String sheet, int line, int place) {}

  private static final Twin<Cell> TWIN =
      Twin.create(
          Cell.class,
          "sheet text, line int, place int",
          "sheet",
          "bucket int",
          "line DESC, place ASC");
  private static final Script SCRIPT = new Script(SESSION);
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SCRIPT.session()).build();
  private static final BucketedTable<Cell> CELLS =
      TWIN.in(PAN).buckets("bucket", 4).spreadBy("line").open();

  private final String sheet = freshKey();
  private final Queue<Script.Sent> sent = new ConcurrentLinkedQueue<>();

  @BeforeEach
  void fill() {
    SCRIPT.heal();
    for (String key : List.of(sheet, sheet + "2", sheet + "3")) {
      List<Cell> rows = IntStream.range(0, 100).mapToObj(i -> new Cell(key, i / 5, i % 5)).toList();
      CELLS.putAll(rows);
      TWIN.insert(rows);
    }
    SCRIPT.reply(
        request -> {
          sent.add(request);
          return request.execute();
        });
  }

  @Test
  void aRangeTakesOneTombstoneInEachPartition() {
    CELLS.query(sheet).gt("line", 3).lte("line", 15).deleteAll();
    TWIN.delete("sheet = ? AND line > 3 AND line <= 15", sheet);

    assertTombstones(4, 40);
    assertThat(sent.peek().cql()).contains("\"line\" > ? AND \"line\" <= ?");
  }

  @Test
  void wholeKeysTakeOneTombstoneInEachPartition() {
    CELLS.query(sheet).orKey(sheet + "2").deleteAllAsync().toCompletableFuture().join();
    TWIN.delete("sheet IN ?", List.of(sheet, sheet + "2"));

    assertTombstones(8, 0);
    assertThat(sent.peek().cql()).doesNotContain("line");
  }

  @Test
  void aRangeThatFixesTheSpreadColumnsTakesOneInAll() {
    CELLS.query(sheet).eq("line", 7).gte("place", 2).reversed().deleteAll();
    TWIN.delete("sheet = ? AND line = 7 AND place >= 2", sheet);

    assertTombstones(1, 97);
  }

  @Test
  void aRowTakesOne() {
    CELLS.deleteAsync(sheet, 7, 2).toCompletableFuture().join();
    TWIN.delete("sheet = ? AND line = 7 AND place = 2", sheet);

    assertTombstones(1, 99);
  }

  @Test
  void anInvertedRangeDeletesNothing() {
    CELLS.query(sheet).gt("line", 9).lt("line", 3).deleteAll();

    assertThat(CELLS.query(sheet).count()).isEqualTo(100);
  }

  @Test
  void aCursorCannotBoundADelete() {
    Query<Cell> rest =
        CELLS.query(sheet).after(CELLS.query(sheet).first(5).nextCursor().orElseThrow());

    assertRefused(TWIN.salted(), rest::deleteAll, "takes no cursor", "gt or lt");
    assertThat(sent).allMatch(Script.Sent::isRead);
  }

  /** Nothing was read, and each request was one delete in a partition of its own. */
  private void assertTombstones(int partitions, int rowsLeft) {
    SCRIPT.heal();
    assertThat(sent)
        .hasSize(partitions)
        .allMatch(
            one -> one.statement() instanceof BoundStatement && one.cql().startsWith("DELETE"))
        .extracting(one -> one.first().getString("sheet") + "/" + one.bucket())
        .doesNotHaveDuplicates();
    assertThat(CELLS.query(sheet).count()).isEqualTo(rowsLeft);
    for (String key : List.of(sheet, sheet + "2", sheet + "3")) {
      assertThat(CELLS.query(key).stream()).isEqualTo(TWIN.select("sheet = ?", key));
    }
  }
}
