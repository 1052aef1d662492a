package io.saltpan.internal.schema;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.ALL;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_SERIAL;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.THREE;
import static io.saltpan.internal.schema.ServerProbes.acceptsTtl;
import static io.saltpan.internal.schema.ServerProbes.refusalToRead;
import static io.saltpan.internal.schema.ServerProbes.refusalToWriteWithTimestamp;
import static io.saltpan.testing.Sessions.requestsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.cassandra.SecuredNode;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerProbesTest {
  private static final String LOG = "(k text, b int, c int, v text, PRIMARY KEY ((k, b), c))";
  private static final int TWENTY_YEARS = 630_720_000;

  /** Has guardrails, and on Cassandra 5.0 keeps expiry times beyond 2038. */
  private static SecuredNode guarded;

  private static CqlSession ordinary;

  @BeforeAll
  static void start() {
    Map<String, String> settings = new HashMap<>();
    settings.put("user_timestamps_enabled", "false");
    settings.put("read_consistency_levels_disallowed", "[ALL]");
    settings.put("allow_filtering_enabled", "false");
    settings.put("partition_keys_in_select_fail_threshold", "1");
    settings.put("in_select_cartesian_product_fail_threshold", "1");
    if (SecuredNode.supportsMasks()) {
      settings.put("storage_compatibility_mode", "NONE");
    }
    guarded = SecuredNode.start(settings);
    ordinary =
        guarded.connect(guarded.createRole("SELECT ON ALL KEYSPACES", "MODIFY ON ALL KEYSPACES"));
  }

  @AfterAll
  static void stop() {
    ordinary.close();
    guarded.close();
  }

  private static TableSchema table(SecuredNode node, String definition) {
    String keyspace = node.createKeyspace();
    node.admin().execute("CREATE TYPE " + keyspace + ".address (\"Street\" text, zip int)");
    return Schemas.create(node.admin(), keyspace + ".\"T\"", definition);
  }

  private static long rows(SecuredNode node, TableSchema schema) {
    return node.admin().execute("SELECT * FROM " + schema.name()).all().size();
  }

  @Test
  void namesTheGuardrailThatRefuses() {
    TableSchema schema = table(guarded, LOG);

    assertThat(refusalToRead(ordinary, schema, ALL))
        .contains("the server's guardrail read_consistency_levels_disallowed forbids reads at ALL");
    assertThat(refusalToRead(ordinary, schema, QUORUM)).isEmpty();
    assertThat(refusalToRead(ordinary, schema, LOCAL_SERIAL)).isEmpty();
    assertThat(refusalToWriteWithTimestamp(ordinary, schema, QUORUM))
        .contains("the server's guardrail user_timestamps_enabled forbids USING TIMESTAMP");
  }

  @Test
  void guardrailsDoNotBindASuperuser() {
    TableSchema schema = table(guarded, LOG);

    assertThat(refusalToRead(guarded.admin(), schema, ALL)).isEmpty();
    assertThat(refusalToWriteWithTimestamp(guarded.admin(), schema, ALL)).isEmpty();
  }

  @Test
  @Tag("soak")
  void namesALevelThatWritesMayNotUse() {
    try (SecuredNode node =
            SecuredNode.start(Map.of("write_consistency_levels_disallowed", "[ALL]"));
        CqlSession session = node.connect(node.createRole("MODIFY ON ALL KEYSPACES"))) {
      TableSchema schema = table(node, LOG);

      assertThat(refusalToWriteWithTimestamp(session, schema, ALL))
          .contains(
              "the server's guardrail write_consistency_levels_disallowed forbids writes at ALL");
      assertThat(refusalToWriteWithTimestamp(session, schema, QUORUM)).isEmpty();
    }
  }

  @Test
  void namesTheGrantThatIsMissing() {
    SecuredNode node = SecuredNode.shared();
    TableSchema schema = table(node, LOG);
    String role = node.createRole();
    String lacks = "this role lacks a permission. Run GRANT %s ON " + schema.name() + " TO <role>";

    try (CqlSession session = node.connect(role)) {
      assertThat(refusalToRead(session, schema, ALL)).contains(lacks.replace("%s", "SELECT"));
      assertThat(refusalToWriteWithTimestamp(session, schema, ALL))
          .contains(lacks.replace("%s", "MODIFY"));
      assertThat(acceptsTtl(session, schema, TWENTY_YEARS)).isTrue();

      node.admin().execute("GRANT SELECT ON " + schema.name() + " TO " + role);
      node.admin().execute("GRANT MODIFY ON " + schema.name() + " TO " + role);
      assertThat(refusalToRead(session, schema, ALL)).isEmpty();
      assertThat(refusalToWriteWithTimestamp(session, schema, ALL)).isEmpty();
    }
  }

  @Test
  void aMaskedKeyNeedsUnmask() {
    assumeTrue(SecuredNode.supportsMasks());
    TableSchema schema = table(guarded, "(k text MASKED WITH DEFAULT PRIMARY KEY)");

    assertThat(refusalToRead(ordinary, schema, QUORUM).orElseThrow()).contains("GRANT UNMASK ON");
  }

  @Test
  void masksAreFoundWhereFilteringIsForbidden() {
    assumeTrue(SecuredNode.supportsMasks());
    TableSchema schema = table(guarded, "(k int PRIMARY KEY, v text MASKED WITH DEFAULT)");
    String role = guarded.createRole("SELECT ON " + schema.name(), "UNMASK ON " + schema.name());

    assertThat(ColumnMasks.read(ordinary, schema).hidden()).isEqualTo(Set.of("v"));
    try (CqlSession session = guarded.connect(role)) {
      assertThat(ColumnMasks.read(session, schema).hidden()).isEmpty();
    }
  }

  @Test
  void needsNoReplicaAndDeletesNothing() {
    SecuredNode node = SecuredNode.shared();
    TableSchema schema = table(node, LOG);
    node.admin().execute("INSERT INTO " + schema.name() + " (k, b, c) VALUES ('', 0, 0)");
    SimpleStatement read = SimpleStatement.newInstance("SELECT * FROM " + schema.name());
    assertThatThrownBy(() -> node.admin().execute(read.setConsistencyLevel(THREE)))
        .isInstanceOf(AllNodesFailedException.class);

    assertThat(refusalToRead(node.admin(), schema, THREE)).isEmpty();
    assertThat(refusalToWriteWithTimestamp(node.admin(), schema, THREE)).isEmpty();
    assertThat(refusalToWriteWithTimestamp(node.admin(), schema, ALL)).isEmpty();
    assertThat(rows(node, schema)).isOne();
  }

  @Test
  void anExpiryBefore2038CostsNoRequest() {
    TableSchema schema = table(guarded, LOG);

    assertThat(
            requestsOf(
                ordinary, session -> assertThat(acceptsTtl(session, schema, 86_400)).isTrue()))
        .isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        LOG,
        "(k text PRIMARY KEY)",
        """
        (a ascii, b bigint, c blob, d boolean, e date, f decimal, g double, h float, i inet, j int,
         k smallint, l time, m timestamp, n timeuuid, o tinyint, p uuid, q varint,
         r frozen<list<int>>, s frozen<set<int>>, t frozen<map<int, int>>, u tuple<int, text>,
         v frozen<address>, w tuple<int>,
         PRIMARY KEY ((a, b, c, d, e, r), f, g, h, i, j, k, l, m, n, o, p, q, s, t, u, v, w))
        """,
        "(k int, c vector<float, 3>, PRIMARY KEY (k, c))"
      })
  void findsWhereExpiryEndsWithoutWriting(String definition) {
    boolean isVersion5 = SecuredNode.supportsMasks();
    assumeTrue(isVersion5 || !definition.contains("vector"));
    SecuredNode endsIn2038 = SecuredNode.shared();
    TableSchema limited = table(endsIn2038, definition);
    TableSchema schema = table(guarded, definition);
    long untilTheEnd =
        Duration.between(Instant.now(), Instant.parse("2038-01-19T00:00:00Z")).toSeconds();

    assertThat(acceptsTtl(endsIn2038.admin(), limited, (int) untilTheEnd)).isTrue();
    assertThat(acceptsTtl(endsIn2038.admin(), limited, (int) untilTheEnd + 86_400)).isFalse();
    assertThat(acceptsTtl(ordinary, schema, TWENTY_YEARS)).isEqualTo(isVersion5);
    assertThat(acceptsTtl(ordinary, schema, TWENTY_YEARS + 1)).isFalse();
    assertThat(rows(endsIn2038, limited)).isZero();
    assertThat(rows(guarded, schema)).isZero();
  }
}
