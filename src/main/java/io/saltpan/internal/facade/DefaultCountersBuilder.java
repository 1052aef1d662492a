package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.CallOptions;
import io.saltpan.Counters;
import io.saltpan.CountersBuilder;
import io.saltpan.TableBuilder;
import io.saltpan.internal.counter.CounterTable;
import io.saltpan.internal.counter.WriterTable;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.TableDefinition;
import io.saltpan.internal.write.Lifetime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Implements {@link CountersBuilder}: creates the tables, and opens the counters' like any other.
 */
final class DefaultCountersBuilder implements CountersBuilder {
  private static final Logger LOG = LoggerFactory.getLogger(DefaultCountersBuilder.class);
  private static final Duration MAX_LIFETIME = Duration.ofDays(5 * 365);

  private final DefaultSaltpan pan;
  private final TableName name;
  private final TableBuilder<CounterTable.SlotRow> table;
  private final List<Column> key = new ArrayList<>();
  private int ttl;

  DefaultCountersBuilder(DefaultSaltpan pan, TableName name) {
    this.pan = pan;
    this.name = name;
    this.table = pan.table(name.cql(), CounterTable.SlotRow.class);
  }

  @Override
  public CountersBuilder key(String column, DataType type) {
    String exact = TableName.unquote(name.given("the key column", column));
    if (name.given("the key column's type", type).equals(DataTypes.COUNTER)
        || type.equals(DataTypes.DURATION)) {
      throw name.refuse(
          "a key cannot be of type %s. Choose another.".formatted(type.asCql(true, true)));
    }
    if (exact.isEmpty()
        || exact.startsWith("saltpan_")
        || key.stream().anyMatch(earlier -> earlier.name().equals(exact))) {
      throw name.refuse(
          "the key column's name \"%s\" is empty or taken. Choose another.".formatted(exact));
    }
    // A key must be frozen, and a type from the driver's metadata may not say so.
    Column given = new Column(exact, type, type.asCql(true, true), false);
    key.add(
        given.isOneCell()
            ? given
            : new Column(exact, type, "frozen<" + given.declared() + ">", false));
    return this;
  }

  @Override
  public CountersBuilder expireAfter(Duration duration) {
    if (name.given("expireAfter", duration).compareTo(Duration.ofSeconds(1)) < 0
        || duration.compareTo(MAX_LIFETIME) > 0) {
      throw name.refuse(
          "expireAfter cannot be %s. Choose from a second to 5 years.".formatted(duration));
    }
    ttl = Lifetime.seconds(duration);
    return this;
  }

  @Override
  public CountersBuilder cacheFor(Duration maxAge) {
    var unused = table.cacheFor(maxAge);
    return this;
  }

  @Override
  public CountersBuilder options(CallOptions options) {
    var unused = table.options(options);
    return this;
  }

  @Override
  public Counters open() {
    TableDefinition configured = pan.settings.tables().of(name).definition();
    if (configured.salt() != null || configured.periods() != null) {
      throw name.refuse(
          "counters have neither buckets nor periods. Remove those from its entry in saltpan.tables.");
    }
    CqlSession session = pan.engine.session();
    TableSchema schema =
        UserCall.administer(
            pan.engine,
            name,
            () -> {
              TableSchema created = CounterTable.createIfMissing(session, name, key, ttl);
              WriterTable.createIfMissing(session, name);
              return created;
            });
    if (ttl != 0 && ttl != schema.defaultTtl()) {
      LOG.warn(
          "{}: its counters keep their stored expiry of {} s, where zero is none. To change it, run: ALTER TABLE {} WITH default_time_to_live = {}",
          name,
          schema.defaultTtl(),
          name,
          ttl);
    }
    var handle = (DefaultBucketedTable<CounterTable.SlotRow>) table.open();
    return new DefaultCounters(
        handle.open,
        new CounterTable(handle.open.table),
        pan.counters.of(handle.open.table),
        handle.options);
  }
}
