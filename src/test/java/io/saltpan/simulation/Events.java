package io.saltpan.simulation;

import com.datastax.oss.driver.api.core.detach.AttachmentPoint;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Periods;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.catalog.SchemaSource;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.index.PeriodIndex;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.ColumnMasks;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.NodeState;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.table.TableDefinition;
import io.saltpan.internal.write.WrittenColumns;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The simulated table: {@code PRIMARY KEY ((key, period, bucket), at)}, with periods so short that
 * a run crosses several. Each key has a few rows, whose dates lie before, within and after the run.
 * The last two can be written only late in it, so they are in the periods of changes that copy
 * nothing.
 */
final class Events {
  static final int KEYS = 3;

  /** The key whose rows are soon deleted again, so that it is often empty. */
  static final int QUIET_KEY = 2;

  static final int ROWS = 7;
  static final long START_MILLIS = World.START / 1000;

  private static final long[] DATES = {-19_000, -2_000, 3_000, 9_000, 17_000, 32_000, 40_000};
  private static final Duration PERIOD = Duration.ofSeconds(8);
  private static final TableName NAME = new TableName("ks", "events");
  private static final Column VALUE = column("value", DataTypes.INT);
  private static final TableSchema SCHEMA =
      new TableSchema(
          NAME,
          new UUID(0, 0),
          List.of(
              column("key", DataTypes.INT),
              column("period", DataTypes.BIGINT),
              column("bucket", DataTypes.INT)),
          List.of(column("at", DataTypes.TIMESTAMP)),
          List.of(VALUE),
          0,
          1000);
  private static final KeyStructure SHAPE =
      KeyStructure.of(SCHEMA, Optional.of("bucket"), Optional.of("period"));

  private static final PeriodIndex INDEX = new PeriodIndex(SCHEMA);

  /** The settings that instances differ in. The first seeds the stored bounds. */
  static final List<TableDefinition> DEFINITIONS =
      List.of(definition(-5, 1), definition(-5, 12), definition(-20, 1), definition(-20, 12));

  /** Checking a timeline's labels takes longer than a run, so runs borrow them. */
  private static final ThreadLocal<List<Deque<Dated>>> SPARE =
      ThreadLocal.withInitial(
          () -> Stream.<Deque<Dated>>generate(ArrayDeque::new).limit(DEFINITIONS.size()).toList());

  private final List<Dated> borrowed = new ArrayList<>();

  /** A timeline on the wall clock of whichever host has borrowed it. */
  private static final class Dated extends Clock {
    final int definition;
    final Timeline timeline;
    World.Host host;

    Dated(int definition, World.Host host) {
      this.definition = definition;
      this.host = host;
      this.timeline =
          DEFINITIONS
              .get(definition)
              .timelineOf(SHAPE, new Codecs(NAME, AttachmentPoint.NONE), this);
    }

    @Override
    public long millis() {
      return host.micros() / 1000;
    }

    @Override
    public Instant instant() {
      return Instant.ofEpochMilli(millis());
    }

    @Override
    public ZoneId getZone() {
      return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
      throw new UnsupportedOperationException();
    }
  }

  private static Column column(String name, DataType type) {
    return new Column(name, type, type.asCql(false, true), false);
  }

  private static TableDefinition definition(int earliestSeconds, int aheadSeconds) {
    return TableDefinition.PLAIN
        .withPeriods(new TableDefinition.PeriodDefinition("period", "at", Periods.every(PERIOD)))
        .withEarliest(Instant.ofEpochMilli(START_MILLIS).plusSeconds(earliestSeconds))
        .withMaxAhead(Duration.ofSeconds(aheadSeconds));
  }

  static Layout seed(int buckets, Map<Key, Integer> configured) {
    TableDefinition first = DEFINITIONS.get(0);
    long earliest = first.earliest().toEpochMilli();
    RowBounds bounds = RowBounds.kept(earliest, first.maxAhead().toMillis());
    return Layout.seed(
        new LayoutSettings(
            SCHEMA.id(),
            Map.of(),
            Duration.ofMillis(World.LEASE / 1000),
            Duration.ofMillis(World.SKEW / 1000),
            false),
        new StoredBounds(bounds, bounds, earliest, true, true, 0),
        BucketMap.seed(new BucketRange(0, buckets), configured));
  }

  /** Opens the table on a host, with one of the {@link #DEFINITIONS}. */
  Table open(World.Host host, int definition, StoredLayout stored) {
    Dated dated = SPARE.get().get(definition).poll();
    dated = dated == null ? new Dated(definition, host) : dated;
    dated.host = host;
    borrowed.add(dated);
    TableCatalog catalog =
        new TableCatalog(
            NAME,
            stored.renewal(host),
            stored.seenBy(host),
            stored.notesOf(host),
            new Unaltered(),
            host,
            task -> host.run(0, task));
    return new Table(SHAPE, new Salt.Hash(SHAPE.clustering()), dated.timeline, catalog, INDEX);
  }

  /** Ends a run. */
  void close() {
    borrowed.forEach(dated -> SPARE.get().get(dated.definition).push(dated));
  }

  static WrittenColumns columnsOf(Table table) {
    return new WrittenColumns(table, List.of(VALUE));
  }

  static Key key(int number) {
    return new Key(List.of(IntegerValues.encode(DataTypes.INT, number)));
  }

  static long periodAt(long millis) {
    return millis / PERIOD.toMillis();
  }

  static long dateOf(int id) {
    return START_MILLIS + DATES[id];
  }

  static ByteBuffer clusteringOf(int id) {
    return IntegerValues.encode(DataTypes.BIGINT, dateOf(id));
  }

  static boolean isIn(Table table, Slice slice, int id) {
    return slice.locate(List.of(clusteringOf(id)), table.order(false)) == 0;
  }

  private static final class Unaltered implements SchemaSource {
    private static final SchemaSnapshot SNAPSHOT =
        new SchemaSnapshot(SCHEMA, null, Optional.empty(), 0, ColumnMasks.NONE);

    @Override
    public SchemaSnapshot snapshot() {
      return SNAPSHOT;
    }

    @Override
    public boolean isBehind() {
      return false;
    }

    @Override
    public String problem() {
      return null;
    }

    @Override
    public CompletableFuture<NodeState> check() {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean anyNodeHasSideTable() {
      return false;
    }
  }
}
