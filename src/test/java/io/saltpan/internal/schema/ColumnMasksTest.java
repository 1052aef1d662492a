package io.saltpan.internal.schema;

import static io.saltpan.testing.Sessions.requestsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.testing.Db;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnMasksTest {
  private static final String MASKED = "(k int PRIMARY KEY, \"V\" text MASKED WITH DEFAULT)";
  private static final ColumnMasks HIDDEN = new ColumnMasks(Set.of("V"), Set.of("V"));
  private static final ColumnMasks CLEAR = new ColumnMasks(Set.of("V"), Set.of());

  @Test
  void aTableWithoutMasksCostsAtMostOneQuery() {
    TableSchema schema = Schemas.read(Db.SESSION, Db.table("(k int PRIMARY KEY)"));

    int requests =
        requestsOf(
            Db.SESSION,
            session -> assertThat(ColumnMasks.read(session, schema)).isEqualTo(ColumnMasks.NONE));

    assertThat(requests).isEqualTo(SecuredNode.supportsMasks() ? 1 : 0);
  }

  @Nested
  class WithMasks {
    private SecuredNode node;
    private String keyspace;
    private String table;

    @BeforeEach
    void createKeyspace() {
      assumeTrue(SecuredNode.supportsMasks());
      node = SecuredNode.shared();
      keyspace = node.createKeyspace();
      table = keyspace + ".\"T\"";
    }

    @ParameterizedTest
    @CsvSource({
      "SELECT ON $t, true",
      "SELECT ON $t; SELECT_MASKED ON $t, true",
      "SELECT ON $t; UNMASK ON $t, false",
      "SELECT ON $t; SELECT_MASKED ON $t; UNMASK ON $t, false",
      "SELECT ON $t; UNMASK ON KEYSPACE $k, false",
      "SELECT ON $t; UNMASK ON ALL TABLES IN KEYSPACE $k, false",
      "SELECT ON $t; UNMASK ON ALL KEYSPACES, false",
      "SELECT ON $t; DESCRIBE ON ALL ROLES, true",
      "SELECT ON $t; DESCRIBE ON ALL ROLES; SELECT_MASKED ON $t, true",
      "SELECT ON $t; DESCRIBE ON ALL ROLES; UNMASK ON $t, false",
    })
    void agreesWithWhatTheRoleReads(String grants, boolean hidden) {
      TableSchema schema = Schemas.create(node.admin(), table, MASKED);
      // Other roles' grants must not be taken for this one's.
      node.createRole("SELECT_MASKED ON " + table);
      node.createRole("UNMASK ON " + table);
      String role = node.createRole(grants.replace("$t", table).replace("$k", keyspace).split(";"));

      try (CqlSession session = node.connect(role)) {
        assertThat(ColumnMasks.read(session, schema)).isEqualTo(hidden ? HIDDEN : CLEAR);

        node.admin().execute("INSERT INTO " + table + " (k, \"V\") VALUES (1, 'clear')");
        assertThat(session.execute("SELECT \"V\" FROM " + table).one().getString(0))
            .isEqualTo(hidden ? "****" : "clear");
      }
    }

    @Test
    void unmaskCanComeThroughOtherRoles() {
      TableSchema schema = Schemas.create(node.admin(), table, MASKED);
      String role = node.createRole("SELECT ON " + table, "SELECT_MASKED ON " + table);
      String parent = node.createRole(node.createRole("UNMASK ON " + table));

      try (CqlSession session = node.connect(role)) {
        assertThat(ColumnMasks.read(session, schema)).isEqualTo(HIDDEN);
        node.admin().execute("GRANT " + parent + " TO " + role);
        assertThat(ColumnMasks.read(session, schema)).isEqualTo(CLEAR);
      }
    }

    @Test
    void nothingIsHiddenFromASuperuser() {
      TableSchema schema = Schemas.create(node.admin(), table, MASKED);
      node.admin().execute("REVOKE ALL ON KEYSPACE " + keyspace + " FROM cassandra");
      node.admin().execute("REVOKE ALL ON " + table + " FROM cassandra");
      node.createRole("SELECT ON " + table, "SELECT_MASKED ON " + table);
      node.createRole("SELECT ON " + table, "DESCRIBE ON ALL ROLES");

      assertThat(ColumnMasks.read(node.admin(), schema)).isEqualTo(CLEAR);
      try (CqlSession heir = node.connect(node.createRole("cassandra"))) {
        assertThat(ColumnMasks.read(heir, schema)).isEqualTo(CLEAR);
      }
    }

    @Test
    void nothingIsHiddenFromTheCreator() {
      try (CqlSession creator = node.connect(node.createRole("CREATE ON KEYSPACE " + keyspace))) {
        TableSchema schema = Schemas.create(creator, table, MASKED);
        assertThat(ColumnMasks.read(creator, schema)).isEqualTo(CLEAR);
      }
    }

    @Test
    void nothingIsHiddenFromARoleThatCannotRead() {
      TableSchema schema = Schemas.create(node.admin(), table, MASKED);
      try (CqlSession writer = node.connect(node.createRole("MODIFY ON " + table))) {
        assertThat(ColumnMasks.read(writer, schema)).isEqualTo(CLEAR);
      }
    }

    @ParameterizedTest
    @ValueSource(
        strings = {
          "(k int, \"V\" text MASKED WITH DEFAULT, PRIMARY KEY ((k, \"V\")))",
          "(k int, c int, \"V\" text MASKED WITH DEFAULT, PRIMARY KEY (k, c, \"V\"))",
          "(k int PRIMARY KEY, \"V\" map<int, text> MASKED WITH mask_null())",
          "(k int PRIMARY KEY, \"V\" address MASKED WITH mask_null())",
        })
    void anyKindOfColumnCanBeMasked(String definition) {
      node.admin().execute("CREATE TYPE " + keyspace + ".address (street text)");
      TableSchema schema = Schemas.create(node.admin(), table, definition);
      String role = node.createRole("SELECT ON " + table);

      assertThat(ColumnMasks.read(node.admin(), schema)).isEqualTo(CLEAR);
      try (CqlSession session = node.connect(role)) {
        assertThat(ColumnMasks.read(session, schema)).isEqualTo(HIDDEN);
        node.admin().execute("GRANT SELECT_MASKED ON " + table + " TO " + role);
        assertThat(ColumnMasks.read(session, schema)).isEqualTo(HIDDEN);
        node.admin().execute("GRANT UNMASK ON " + table + " TO " + role);
        assertThat(ColumnMasks.read(session, schema)).isEqualTo(CLEAR);
      }
    }

    @Tag("soak")
    @ParameterizedTest
    @ValueSource(strings = {"AllowAllAuthenticator", "PasswordAuthenticator"})
    void nothingIsHiddenOnAServerWithoutPermissions(String authenticator) {
      Map<String, String> settings =
          Map.of("dynamic_data_masking_enabled", "true", "authenticator", authenticator);
      try (LocalCluster cluster = LocalCluster.start(settings, 1);
          CqlSession session = connect(cluster)) {
        session.execute(
            "CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
        TableSchema schema = Schemas.create(session, "k.t", MASKED);

        assertThat(ColumnMasks.read(session, schema)).isEqualTo(CLEAR);
      }
    }

    /** A node creates its superuser a moment after it starts to serve. */
    private CqlSession connect(LocalCluster cluster) {
      return await()
          .atMost(Duration.ofSeconds(60))
          .ignoreExceptions()
          .until(
              () ->
                  cluster
                      .sessionBuilder(Schemas::patient)
                      .withAuthCredentials("cassandra", "cassandra")
                      .build(),
              Objects::nonNull);
    }
  }
}
