package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.ProgrammaticDriverConfigLoaderBuilder;
import java.time.Duration;
import java.util.Optional;

/** Tables and session options for this package's tests. */
final class Schemas {
  private Schemas() {}

  static TableSchema read(CqlSession session, String table) {
    return SchemaReader.read(session, TableName.parse(table, Optional.empty()));
  }

  static TableSchema create(CqlSession session, String table, String definition) {
    session.execute("CREATE TABLE " + table + " " + definition);
    return read(session, table);
  }

  static ProgrammaticDriverConfigLoaderBuilder patient(
      ProgrammaticDriverConfigLoaderBuilder options) {
    return options.withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20));
  }
}
