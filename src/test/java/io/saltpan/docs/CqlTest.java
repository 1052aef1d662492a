package io.saltpan.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.servererrors.QueryValidationException;
import io.saltpan.cassandra.Cassandra;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The CQL of the manual runs, or is rejected where the manual says so. */
class CqlTest {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```sql\\R(.*?)^```");

  @ParameterizedTest
  @ValueSource(strings = {"README.md", "docs/modelling.md"})
  void eachStatementDoesWhatThePageSays(String page) throws IOException {
    List<String> statements =
        BLOCK
            .matcher(Files.readString(Path.of(page)))
            .results()
            .map(block -> block.group(1))
            .toList();
    assertThat(statements).isNotEmpty();
    CqlSession session = Cassandra.shared().session();
    String keyspace = Cassandra.shared().createKeyspace("manual");
    String dataCentre = session.execute("SELECT data_center FROM system.local").one().getString(0);

    for (String statement : statements) {
      String cql =
          statement
              .replaceFirst("CREATE TABLE (\\w+\\.)?", "CREATE TABLE " + keyspace + ".")
              .replaceFirst("CREATE KEYSPACE \\w+", "CREATE KEYSPACE " + keyspace + "_2")
              .replace("datacenter1", dataCentre);
      if (cql.startsWith("-- Rejected.")) {
        assertThatThrownBy(() -> session.execute(cql))
            .as(cql)
            .isInstanceOf(QueryValidationException.class);
      } else {
        session.execute(cql);
        session.execute("DROP KEYSPACE IF EXISTS " + keyspace + "_2");
      }
    }
  }
}
