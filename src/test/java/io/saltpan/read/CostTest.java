package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertPages;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How much a page fetches, by its own account and by the requests that the session sees. */
class CostTest {
  record Item(int k, int a, int b) {}

  private static final String COLUMNS = "k int, bucket int, a int, b int";
  private static final CallOptions PATIENT = CallOptions.none().withDeadline(Duration.ofMinutes(1));

  private final Script script = new Script(SESSION);
  @AutoClose private final Saltpan pan = Saltpan.builder(script.session()).build();

  @AutoClose
  private final Saltpan ungrouped = Saltpan.builder(SESSION).bucketsPerRequest(1).build();

  @Test
  void aPageOfAHundredFromSixteenBucketsIsOneSmallRoundTrip() {
    List<Item> rows = items(100_000, i -> new Item(0, i / 3, i));

    List<Page.Cost> costs = costs(open("a ASC, b ASC", 16), rows);

    assertThat(costs).hasSize(1000);
    assertCheap(costs, 300);
  }

  /** After a cursor, each bucket has two stretches to ask for, and either may hold the page. */
  @ParameterizedTest
  @CsvSource({"3, 300", "1000, 450", "1000000, 300"})
  void mixedDirectionsCostTheSameOnEveryPage(int ties, int rowsPerPage) {
    List<Item> rows = items(6000, i -> new Item(0, -(i / ties), i));

    List<Page.Cost> costs = costs(open("a DESC, b ASC", 16), rows);

    assertCheap(costs, rowsPerPage);
    assertThat(costs.subList(1, costs.size()))
        .allSatisfy(cost -> assertThat(cost.requests()).isBetween(4, 20));
  }

  @Test
  void aThousandAndTwentyFourBucketsWorkOnOneConnection() {
    var config = SESSION.getContext().getConfig().getDefaultProfile();
    assertThat(config.getInt(DefaultDriverOption.CONNECTION_POOL_LOCAL_SIZE)).isOne();
    assertThat(config.getInt(DefaultDriverOption.CONNECTION_MAX_REQUESTS)).isEqualTo(1024);
    BucketedTable<Item> table = open(ungrouped, "a DESC, b ASC", 1024);
    List<Item> rows = items(3000, i -> new Item(0, -(i / 7), i));
    table.putAll(rows);

    Page<Item> last = assertPages(table.query(0), 1500, rows);

    assertThat(last.cost().requests()).isGreaterThanOrEqualTo(2048);
    assertThat(last.cost().retries()).isZero();
    assertThat(table.query(0).stream()).isEqualTo(rows);
    table.query(0).deleteAll();
    assertThat(table.query(0).count()).isZero();
  }

  private BucketedTable<Item> open(String clustering, int buckets) {
    return open(pan, clustering, buckets);
  }

  private static BucketedTable<Item> open(Saltpan pan, String clustering, int buckets) {
    return pan.table(Twin.table(COLUMNS, "k, bucket", clustering), Item.class)
        .buckets("bucket", buckets)
        .options(PATIENT)
        .open();
  }

  private static List<Item> items(int count, IntFunction<Item> item) {
    return IntStream.range(0, count).mapToObj(item).toList();
  }

  private List<Page.Cost> costs(BucketedTable<Item> table, List<Item> rows) {
    table.putAll(rows);
    script.takeRequests();
    List<Page.Cost> costs = new ArrayList<>();
    for (Optional<Query<Item>> next = Optional.of(table.query(0)); next.isPresent(); ) {
      Page<Item> page = next.get().first(100);
      assertThat(page.items())
          .isEqualTo(rows.subList(100 * costs.size(), 100 * costs.size() + 100));
      assertThat(page.cost().requests()).isEqualTo(script.takeRequests());
      costs.add(page.cost());
      next = page.nextCursor().map(table.query(0)::after);
    }
    return costs;
  }

  private static void assertCheap(List<Page.Cost> costs, int rowsPerPage) {
    double fetched = costs.stream().mapToLong(Page.Cost::rowsFetched).average().orElseThrow();
    long single = costs.stream().filter(cost -> cost.roundTrips() == 1).count();
    assertThat(fetched).as("rows fetched per page").isBetween(100.0, (double) rowsPerPage);
    assertThat(single).as("pages of one round trip").isGreaterThanOrEqualTo(costs.size() * 9L / 10);
  }
}
