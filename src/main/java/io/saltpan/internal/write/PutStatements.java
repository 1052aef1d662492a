package io.saltpan.internal.write;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.request.LazyStatement.WithValues;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Makes the statements of a put that changes elements or has a condition.
 *
 * <p>Each begins with an INSERT, so that the row gets a row marker, which a plain UPDATE would not
 * give it. CQL cannot see whether a row with cells has one, so a resize could not copy its absence.
 */
record PutStatements(Change.Put put, Table table, List<ByteBuffer> partition, long timestamp) {
  List<WithValues> all() {
    Integer ttl = put.lifetime().seconds(table);
    Condition condition = put.condition();
    if (condition == null) {
      return List.of(insert(put.columns(), put.values(), ttl), update(put.elements(), ttl));
    }
    if (condition.equals(Condition.ABSENT)) {
      String cql = table.structure().insertCql(put.columns().list()) + " IF NOT EXISTS USING TTL ?";
      return List.of(
          table.statements().of(cql).bind(insert(put.columns(), put.values(), ttl).values()));
    }
    // Only an UPDATE takes these conditions, and it has to set something.
    List<Assignment> assignments = new ArrayList<>(put.elements());
    for (int i = 0; i < put.values().size(); i++) {
      assignments.add(
          new Assignment(put.columns().list().get(i), Assignment.Verb.SET, put.values().get(i)));
    }
    return List.of(
        insert(new WrittenColumns(table, List.of()), List.of(), ttl), update(assignments, ttl));
  }

  private WithValues insert(
      WrittenColumns columns, List<@Nullable ByteBuffer> values, @Nullable Integer ttl) {
    return columns.insert(partition, put.rows().fixed(), values, ttl, timestamp);
  }

  private WithValues update(List<Assignment> assignments, @Nullable Integer ttl) {
    KeyStructure structure = table.structure();
    StringBuilder cql = new StringBuilder("UPDATE " + table.name().cql() + " USING TTL ?");
    List<@Nullable ByteBuffer> values = new ArrayList<>();
    values.add(ttl == null ? Unset.VALUE : IntegerValues.encode(DataTypes.INT, ttl));
    if (timestamp != Write.NO_TIMESTAMP) {
      cql.append(" AND TIMESTAMP ?");
      values.add(IntegerValues.encode(DataTypes.BIGINT, timestamp));
    }
    cql.append(
        assignments.stream()
            .map(Assignment::cql)
            .collect(Collectors.joining(", ", " SET ", " WHERE ")));
    assignments.forEach(assignment -> values.add(assignment.value()));
    cql.append(structure.partitionCql()).append(put.rows().cql(structure.clustering()));
    values.addAll(partition);
    values.addAll(put.rows().values());
    Condition condition = put.condition();
    if (condition != null) {
      cql.append(" IF ").append(condition.cql());
      values.addAll(condition.values());
    }
    return table.statements().of(cql.toString()).bind(values);
  }
}
