package io.saltpan.definition;

import static io.saltpan.definition.Daily.daily;
import static io.saltpan.definition.Daily.daysAgo;
import static io.saltpan.definition.Daily.log;
import static io.saltpan.definition.Daily.logs;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.once;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.saltpan.BucketedTable;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.Scan;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.definition.Daily.Log;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Roles with few rights, and columns that are masked for them. The tests run one at a time, since
 * the node lets writes time out when all of them change its schema at once.
 */
class RolesTest {
  private static final SecuredNode NODE = SecuredNode.shared();

  private final String keyspace = NODE.createKeyspace();
  private final String table = keyspace + ".t";
  private final String layouts = keyspace + ".saltpan_layouts";

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private void create(String columns) {
    NODE.admin().execute("CREATE TABLE " + table + " " + columns);
  }

  private TableBuilder<Item> itemsAs(Saltpan pan) {
    return pan.table(table, Item.class).buckets("bucket", 4);
  }

  private Saltpan admin() {
    return instances.start(NODE.admin());
  }

  private Saltpan service() {
    return instances.startAs(
        NODE,
        "SELECT ON KEYSPACE " + keyspace,
        "MODIFY ON KEYSPACE " + keyspace,
        "CREATE ON KEYSPACE " + keyspace);
  }

  private void mask(String of, String column) {
    NODE.admin().execute("ALTER TABLE " + of + " ALTER " + column + " MASKED WITH mask_default()");
  }

  @Test
  void aRoleThatMayNotWidenTheBoundsCannotWriteOutsideThem() {
    create(Daily.COLUMNS);
    BucketedTable<Log> admin = daily(admin(), table).open();
    Saltpan limited =
        instances.startAs(NODE, "SELECT ON KEYSPACE " + keyspace, "MODIFY ON " + table);
    BucketedTable<Log> logs = daily(limited, table).maxAhead(Duration.ofDays(30)).open();

    logs.put(log(0));
    assertThatThrownBy(() -> logs.put(log(-5))).hasMessageContaining("GRANT MODIFY ON " + layouts);

    assertThat(admin.get("E", daysAgo(-5), -5)).isEmpty();
  }

  @Test
  void aRoleThatMayNotReadTheDefinitionIsRefusedWithTheGrant() {
    create(ITEMS);
    itemsAs(admin()).open();
    Saltpan blind = instances.startAs(NODE, "SELECT ON " + table, "MODIFY ON " + table);

    assertThatThrownBy(itemsAs(blind).fixedLayout()::open)
        .hasMessageContaining("GRANT SELECT ON " + layouts);
    assertThatThrownBy(blind.table(table, Item.class)::open)
        .hasMessageContaining("GRANT SELECT ON " + layouts);
  }

  @Test
  void aRoleThatOnlyReadsOpensTablesAndRankingsAndCannotStartAResize() {
    create(ITEMS);
    Ranking<Item> own = itemsAs(admin()).openRanking("size");
    Saltpan reader = instances.startAs(NODE, "SELECT ON KEYSPACE " + keyspace);
    Ranking<Item> ranking = itemsAs(reader).openRanking("size");
    own.putAll(items("hot", 10));

    assertThat(ranking.query("hot").first(1).items()).containsExactly(items("hot", 10).get(9));
    assertThat(ranking.scan().stream()).containsExactlyInAnyOrderElementsOf(items("hot", 10));
    assertRefused(table, ranking.resize(8).allKeys()::run, "GRANT MODIFY");
    assertThat(own.pendingResize()).isEmpty();

    NODE.admin().execute("TRUNCATE " + table + "_ranking");
    NODE.admin().execute("TRUNCATE " + table);
    assertThat(itemsAs(reader).openRanking("size").query("hot").first(1).items()).isEmpty();
  }

  @Test
  @Tag("soak")
  void aRoleThatMayNotCreateTablesIsGivenTheCql() {
    create(ITEMS);
    TableBuilder<Item> builder =
        itemsAs(
            instances.startAs(
                NODE, "SELECT ON KEYSPACE " + keyspace, "MODIFY ON KEYSPACE " + keyspace));

    for (int missing = 0; missing < 2; missing++) {
      String message = catchThrowable(() -> builder.openRanking("size")).getMessage();
      NODE.admin().execute(message.substring(message.indexOf("CREATE TABLE")));
    }

    Ranking<Item> ranking = builder.openRanking("size");
    ranking.putAll(items("hot", 10));
    assertThat(ranking.query("hot").first(100).items()).hasSize(10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"name", "shelf"})
  void aResizeCopyOrScanThatMasksWouldMisleadIsRefused(String column) {
    assumeTrue(SecuredNode.supportsMasks());
    create(ITEMS);
    String source = keyspace + ".source";
    NODE.admin()
        .execute(
            "CREATE TABLE "
                + source
                + " (shelf text, id int, name text, size int, PRIMARY KEY (shelf, id))");
    NODE.admin()
        .execute("INSERT INTO " + source + " (shelf, id, name) VALUES ('hot', 500, 'secret')");
    BucketedTable<Item> admin = itemsAs(admin()).open();
    admin.putAll(items("hot", 100));
    BucketedTable<Item> limited = itemsAs(service()).open();

    mask(source, column);
    assertRefused(source, limited.copyFrom(source)::run, "UNMASK");
    mask(table, column);
    assertRefused(table, limited.resize(8).allKeys()::run, "UNMASK");
    if (column.equals("shelf")) {
      Scan<Item> scan = itemsAs(service()).open().scan();
      assertRefused(table, () -> scan.first(1), "shelf is masked", "UNMASK");
    }

    assertThat(admin.pendingResize()).isEmpty();
    assertThat(admin.query("hot").stream()).isEqualTo(items("hot", 100));
  }

  @Test
  @Tag("soak")
  void aMaskThatIsAddedDuringTheCopyUndoesTheResize() {
    assumeTrue(SecuredNode.supportsMasks());
    create(ITEMS);
    BucketedTable<Item> admin = itemsAs(admin()).open();
    admin.putAll(items("hot", 300));
    Resize resize =
        itemsAs(service())
            .open()
            .resize(8)
            .allKeys()
            .onProgress(once(progress -> progress.rows() > 0, () -> mask(table, "name")));

    assertThatThrownBy(resize::run).hasMessageContainingAll("UNMASK", "undone");

    assertThat(admin.pendingResize()).isEmpty();
    assertThat(admin.query("hot").stream()).isEqualTo(items("hot", 300));
  }

  @Test
  @Tag("soak")
  void aMaskedClusteringColumnStopsTheRolesThatSeeItMasked() {
    assumeTrue(SecuredNode.supportsMasks());
    create(ITEMS);
    itemsAs(admin()).open().putAll(items("hot", 100));
    BucketedTable<Item> running = itemsAs(service()).open();

    mask(table, "id");

    assertRefused(table, itemsAs(service())::open, "id is masked", "GRANT UNMASK");
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> running.query("hot").first(10))
                    .hasMessageContaining("id is masked"));
    assertThat(itemsAs(admin()).open().query("hot").stream()).isEqualTo(items("hot", 100));
  }

  @Test
  @Tag("soak")
  void aScoreThatIsMaskedLaterGivesNoRanksOrCounts() {
    assumeTrue(SecuredNode.supportsMasks());
    create(ITEMS);
    itemsAs(admin()).openRanking("size").putAll(items("hot", 600));
    Ranking<Item> plain = itemsAs(service()).openRanking("size");
    Ranking<Item> cached = itemsAs(service()).cacheFor(Duration.ofHours(1)).openRanking("size");
    assertThat(cached.rankOf("hot", 5)).hasValue(595);

    mask(table, "size");

    assertThatThrownBy(() -> cached.rankOf("hot", 5)).hasMessageContaining("size is masked");
    assertThatThrownBy(() -> plain.rankOf("hot", 5)).hasMessageContaining("size is masked");
    assertThatThrownBy(() -> plain.around(1, "hot", 5)).hasMessageContaining("size is masked");
    assertThatThrownBy(plain.query("hot")::count).hasMessageContaining("size is masked");
    assertThatThrownBy(plain.query("hot").stream()::toList).hasMessageContaining("size is masked");
  }

  @Test
  void aMemberWhoseKeyIsMaskedLaterDoesNotPassForAbsent() {
    assumeTrue(SecuredNode.supportsMasks());
    create(ITEMS);
    itemsAs(admin()).openRanking("size").putAll(items("hot", 10));
    // Without SELECT_MASKED, the server itself refuses to look up a masked key.
    Saltpan reader =
        instances.startAs(NODE, "SELECT ON KEYSPACE " + keyspace, "SELECT_MASKED ON " + table);
    Ranking<Item> ranking = itemsAs(reader).openRanking("size");
    assertThat(ranking.rankOf("hot", 5)).hasValue(5);

    mask(table, "id");

    assertThatThrownBy(() -> ranking.rankOf("hot", 5)).hasMessageContaining("id is masked");
  }

  @Test
  void aMaskedScoreIsNotCopiedToASideTable() {
    assumeTrue(SecuredNode.supportsMasks());
    create(ITEMS);
    mask(table, "size");

    assertRefused(table, () -> itemsAs(admin()).openRanking("size"), "size is masked", "in clear");
  }
}
