package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import com.datastax.oss.driver.api.core.type.TupleType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import com.datastax.oss.driver.api.core.type.VectorType;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Asks the server whether it would accept a kind of request from this role. The questions change no
 * data and reach no replica. Every method blocks, and lets a transient error through.
 */
public final class ServerProbes {
  private static final long START_OF_2038 = Instant.parse("2038-01-01T00:00:00Z").getEpochSecond();

  private ServerProbes() {}

  /** Why the server would refuse a read at this level, as a clause for an error message. */
  public static Optional<String> refusalToRead(
      CqlSession session, TableSchema schema, ConsistencyLevel level) {
    return refusal(session, schema, SimpleStatement.newInstance(selectNothing(schema, "")), level);
  }

  /** Why the server would refuse a write with USING TIMESTAMP at this level, as such a clause. */
  public static Optional<String> refusalToWriteWithTimestamp(
      CqlSession session, TableSchema schema, ConsistencyLevel level) {
    String cql =
        "DELETE FROM %s USING TIMESTAMP ? WHERE %s"
            .formatted(schema.name().cql(), noPartition(schema));
    long now = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
    return refusal(session, schema, SimpleStatement.newInstance(cql, now), level);
  }

  /**
   * Whether the server accepts this TTL now. Cassandra 4.1, and 5.0 with 4.x storage compatibility,
   * refuse an expiry after January 2038. True if the role may not write, and so cannot ask.
   */
  public static boolean acceptsTtl(CqlSession session, TableSchema schema, int seconds) {
    if (Instant.now().getEpochSecond() + seconds < START_OF_2038) {
      return true;
    }
    // The server checks a batch's statements in turn, before it applies any. The second has a
    // negative TTL, so the batch always fails, and the error shows whether the first was accepted.
    String insert = insertWithTtl(schema);
    String cql = "BEGIN UNLOGGED BATCH %s; %s; APPLY BATCH".formatted(insert, insert);
    try {
      NodeRace.execute(session, SimpleStatement.newInstance(cql, seconds, -1));
      return true;
    } catch (InvalidQueryException | UnauthorizedException e) {
      if (ServerRefusal.says(e, "exceeds maximum supported expiration date")
          || ServerRefusal.says(e, "ttl is too large")) {
        return false;
      }
      if (ServerRefusal.says(e, "TTL must be greater or equal to 0")
          || ServerRefusal.isDenial(e)
          || ServerRefusal.isGuardrail(e)) {
        return true;
      }
      throw e;
    }
  }

  /**
   * A query of no partition. Its limit keeps it from being paged, which has a guardrail of its own.
   *
   * @param more further restrictions, each starting with AND
   */
  static String selectNothing(TableSchema schema, String more) {
    return "SELECT %s FROM %s WHERE %s%s LIMIT 1"
        .formatted(
            schema.partitionKey().get(0).cql(), schema.name().cql(), noPartition(schema), more);
  }

  /** With an empty IN, the server checks permissions and guardrails, and then has nothing to do. */
  private static String noPartition(TableSchema schema) {
    return Column.join(schema.partitionKey(), column -> column.cql() + " IN ()", " AND ");
  }

  private static Optional<String> refusal(
      CqlSession session, TableSchema schema, SimpleStatement statement, ConsistencyLevel level) {
    try {
      NodeRace.execute(session, statement.setConsistencyLevel(level));
      return Optional.empty();
    } catch (InvalidQueryException | UnauthorizedException e) {
      return Optional.of(ServerRefusal.explain(e, schema.name()).orElseThrow(() -> e));
    }
  }

  private static String insertWithTtl(TableSchema schema) {
    List<Column> key = KeyStructure.concat(schema.partitionKey(), schema.clustering());
    return "INSERT INTO %s (%s) VALUES (%s) USING TTL ?"
        .formatted(
            schema.name().cql(),
            Column.join(key, Column::cql, ", "),
            Column.join(key, column -> anyLiteral(column.type()), ", "));
  }

  /** Some value of a key's type, since the server checks a row's key before its TTL. */
  private static String anyLiteral(DataType type) {
    if (type instanceof VectorType vector) {
      String element = anyLiteral(vector.getElementType());
      return "[" + String.join(", ", Collections.nCopies(vector.getDimensions(), element)) + "]";
    } else if (type instanceof ListType) {
      return "[]";
    } else if (type instanceof SetType || type instanceof MapType) {
      return "{}";
    } else if (type instanceof TupleType tuple) {
      return "("
          + String.join(", ", Collections.nCopies(tuple.getComponentTypes().size(), "null"))
          + ")";
    } else if (type instanceof UserDefinedType udt) {
      return "{" + udt.getFieldNames().get(0).asCql(false) + ": null}";
    } else if (List.of(DataTypes.TEXT, DataTypes.ASCII, DataTypes.INET).contains(type)) {
      return "'0.0.0.0'";
    } else if (type.equals(DataTypes.UUID) || type.equals(DataTypes.TIMEUUID)) {
      return "now()";
    } else if (type.equals(DataTypes.BOOLEAN)) {
      return "false";
    }
    // Dates and times can be written as numbers too.
    return type.equals(DataTypes.BLOB) ? "0x00" : "0";
  }
}
