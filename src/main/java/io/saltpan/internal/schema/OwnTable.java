package io.saltpan.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.UUID;

/**
 * A table that Saltpan keeps beside a user's. Its definition has a fixed id, so instances that
 * start together create the same table.
 *
 * @param definition what follows the name in CQL
 */
public record OwnTable(TableName name, String definition) {
  /** A table that a whole keyspace shares. Its id comes from its name. */
  public static OwnTable shared(TableName name, String columns, String... options) {
    UUID id = UUID.nameUUIDFromBytes(name.cql().getBytes(UTF_8));
    List<String> all = KeyStructure.concat(List.of(options), List.of("ID = " + id));
    return new OwnTable(name, columns + " WITH " + String.join(" AND ", all));
  }

  public String createCql() {
    return "CREATE TABLE IF NOT EXISTS " + name.cql() + " " + definition;
  }
}
