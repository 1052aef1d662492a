package io.saltpan.testing;

import com.datastax.oss.driver.api.core.detach.AttachmentPoint;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Periods;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.index.PeriodIndex;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.table.TableDefinition;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * A table for tests without a server: {@code PRIMARY KEY ((key, day, bucket), at)}, newest first.
 * Its catalog has a layout and no store. Days count from its earliest time, and its clock stands at
 * noon of the last.
 */
public final class OfflineTable {
  private static final Instant EARLIEST = Instant.parse("2024-03-01T00:00:00Z");
  private static final Duration DAY = Duration.ofDays(1);
  private static final Duration MAX_AHEAD = Duration.ofHours(1);
  private static final TableSchema SCHEMA =
      new TableSchema(
          new TableName("ks", "events"),
          new UUID(0, 0),
          List.of(
              column("key", DataTypes.INT, false),
              column("day", DataTypes.BIGINT, false),
              column("bucket", DataTypes.INT, false)),
          List.of(column("at", DataTypes.TIMESTAMP, true)),
          List.of(),
          0,
          1000);

  public final Layout layout;
  public final Table table;

  public OfflineTable(int days, int buckets) {
    RowBounds bounds = RowBounds.kept(millisOf(0), MAX_AHEAD.toMillis());
    layout =
        Layout.seed(
            new LayoutSettings(
                SCHEMA.id(), Map.of(), Duration.ofSeconds(30), Duration.ofSeconds(1), false),
            new StoredBounds(bounds, bounds, millisOf(0), true, true, 0),
            BucketMap.seed(new BucketRange(0, buckets), Map.of()));
    KeyStructure structure = KeyStructure.of(SCHEMA, Optional.of("bucket"), Optional.of("day"));
    Timeline timeline =
        TableDefinition.PLAIN
            .withPeriods(new TableDefinition.PeriodDefinition("day", "at", Periods.every(DAY)))
            .withEarliest(EARLIEST)
            .withMaxAhead(MAX_AHEAD)
            .timelineOf(
                structure,
                new Codecs(SCHEMA.name(), AttachmentPoint.NONE),
                new MovableClock(EARLIEST.plus(DAY.multipliedBy(days)).minus(DAY.dividedBy(2))));
    TableCatalog catalog =
        new TableCatalog(SCHEMA.name(), layout, null, null, null, Clocks.SYSTEM, Runnable::run);
    table =
        new Table(
            structure,
            new Salt.Hash(structure.clustering()),
            timeline,
            catalog,
            new PeriodIndex(structure.schema()));
  }

  private static Column column(String name, DataType type, boolean descending) {
    return new Column(name, type, type.asCql(false, true), descending);
  }

  public static Key key(int number) {
    return new Key(List.of(IntegerValues.encode(DataTypes.INT, number)));
  }

  /** The start of a day. */
  public static long millisOf(int day) {
    return EARLIEST.plus(DAY.multipliedBy(day)).toEpochMilli();
  }

  /** The value of {@code at} for a time. */
  public static ByteBuffer at(long millis) {
    return IntegerValues.encode(DataTypes.BIGINT, millis);
  }

  public long periodOf(int day) {
    return table.timeline().periodAt(millisOf(day));
  }

  public Partition partition(int key, int day, int bucket) {
    return new Partition(table.partition(key(key), periodOf(day), bucket));
  }
}
