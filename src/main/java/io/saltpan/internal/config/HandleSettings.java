package io.saltpan.internal.config;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.AutoResize;
import io.saltpan.CallOptions;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.ServerProbes;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Lifetime;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a table is opened with and that are not stored, so other instances may differ
 * in them.
 *
 * @param fixedLayout whether the handle refuses to resize
 */
public record HandleSettings(
    @Nullable Duration cacheFor,
    boolean oneRowPerInstant,
    boolean fixedLayout,
    @Nullable AutoResize autoResize,
    CallOptions options) {

  /** Refuses a table whose rows would silently overwrite each other, unless that is declared. */
  public void refuseLoneTimestamp(KeyStructure structure) {
    List<Column> clustering = structure.clustering();
    if (clustering.size() == 1
        && clustering.get(0).type().equals(DataTypes.TIMESTAMP)
        && !oneRowPerInstant) {
      throw structure.refuse(
          "%s is the only clustering column, so rows of the same millisecond overwrite each other. Add a unique clustering column, or call oneRowPerInstant() if that is meant."
              .formatted(clustering.get(0)));
    }
  }

  /** Refuses a TTL or a retention that would end later than the server allows. Blocks. */
  public void refuseLateExpiry(Table table, Duration maxAhead, CqlSession session) {
    Duration longest =
        options
            .ttl()
            .or(() -> table.timeline().retention().map(maxAhead::plus))
            .orElse(Duration.ZERO);
    if (!ServerProbes.acceptsTtl(session, table.structure().schema(), Lifetime.seconds(longest))) {
      throw table.refuse(
          "its rows would need a TTL of %d days, which this server refuses. TTLs end in January 2038 until it leaves storage_compatibility_mode CASSANDRA_4, and last 20 years at most. Shorten the retention or TTL."
              .formatted(longest.toDays()));
    }
  }
}
