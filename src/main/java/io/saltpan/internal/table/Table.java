package io.saltpan.internal.table;

import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.cql.CanonicalForm;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.index.PeriodIndex;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.PeriodSearch;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.merge.RowOrder;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** An open table, as reads and writes see it: its shape and order, and where each row lives. */
public final class Table {

  /** The server's limit on a partition key, and on all clustering values together. */
  private static final int MAX_KEY_BYTES = 65_535;

  private final KeyStructure structure;
  private final Salt salt;
  private final Timeline timeline;
  private final PeriodSearch bounds;
  private final TableCatalog catalog;
  private final PeriodIndex periodIndex;
  private final StatementCache statements;
  private final RowOrder order;
  private final RowOrder reversedOrder;

  /** Where each spread column is in the primary key, in ascending order. */
  private final int[] spreadAt;

  public Table(
      KeyStructure structure,
      Salt salt,
      Timeline timeline,
      TableCatalog catalog,
      PeriodIndex periodIndex) {
    this.structure = structure;
    this.salt = salt;
    this.timeline = timeline;
    this.bounds = new PeriodSearch(structure.name(), timeline, periodIndex::isUsable);
    this.catalog = catalog;
    this.periodIndex = periodIndex;
    this.statements = new StatementCache(structure.schema().id());
    this.order = orderOf(structure);
    this.reversedOrder = order.reversed();
    this.spreadAt = salt.spread().stream().mapToInt(structure.primaryKey()::indexOf).toArray();
  }

  private static RowOrder orderOf(KeyStructure structure) {
    List<Column> clustering = structure.clustering();
    try {
      return new RowOrder(
          clustering.stream().map(Column::type).toList(),
          clustering.stream().map(Column::descending).toList());
    } catch (IllegalArgumentException e) {
      throw structure.name().refuse("its buckets cannot be merged: " + e.getMessage() + ".");
    }
  }

  public KeyStructure structure() {
    return structure;
  }

  public TableName name() {
    return structure.name();
  }

  /** An error about the caller's input, which names this table. */
  public IllegalArgumentException refuse(String problem) {
    return name().refuse(problem);
  }

  public Timeline timeline() {
    return timeline;
  }

  public StatementCache statements() {
    return statements;
  }

  public PeriodSearch bounds() {
    return bounds;
  }

  public TableCatalog catalog() {
    return catalog;
  }

  /** Whether the table has an index is for its layout to say. */
  public PeriodIndex periodIndex() {
    return periodIndex;
  }

  /** The layout last seen, for estimates. Only one under a lease may place rows. */
  public Layout layout() {
    return catalog.layout();
  }

  /** The schema as last read. {@link #structure} keeps the one from when the table was opened. */
  public TableSchema currentSchema() {
    return catalog.schema().snapshot().table();
  }

  /** A side table: it has this table's partition key and spread columns, and follows its layout. */
  public Table sideTable(KeyStructure other) {
    return new Table(other, salt, timeline, catalog, periodIndex);
  }

  /** Whether its rows have a bucket that a resize could change. */
  public boolean isResizable() {
    return structure.bucket().isPresent() && !isRandom();
  }

  public RowOrder order(boolean reversed) {
    return reversed ? reversedOrder : order;
  }

  /** Whether rows with one primary key may be in several buckets, as different rows. */
  public boolean isRandom() {
    return salt instanceof Salt.Random;
  }

  /**
   * Whether a hash of each row's whole clustering key picks its bucket, so that all fill evenly.
   */
  public boolean spreadsEvenly() {
    return salt instanceof Salt.Hash && salt.spread().containsAll(structure.clustering());
  }

  /** The key at the start of a row's encoded values. */
  public Key key(List<ByteBuffer> values) {
    if (structure.hidden().isEmpty()
        && structure.key().size() == 1
        && !values.get(0).hasRemaining()) {
      throw refuse(
          structure.key().get(0) + " is empty, but is the whole partition key. Give it a value.");
    }
    return new Key(stored(structure.key(), values.subList(0, structure.key().size())));
  }

  /** The clustering values of an encoded primary key. */
  public List<ByteBuffer> clustering(List<ByteBuffer> primaryKey) {
    return stored(
        structure.clustering(), primaryKey.subList(structure.key().size(), primaryKey.size()));
  }

  /** Encoded values of the first few of {@code columns}, as the server would store them. */
  public List<ByteBuffer> stored(List<Column> columns, List<ByteBuffer> values) {
    List<ByteBuffer> stored = new ArrayList<>(values.size());
    long size = 0;
    for (int i = 0; i < values.size(); i++) {
      size += values.get(i).remaining();
      if (size > MAX_KEY_BYTES) {
        throw refuse(
            "the values of %s take more than %,d bytes, Cassandra's limit for a key. Shorten them."
                .formatted(Column.names(columns.subList(0, i + 1)), MAX_KEY_BYTES));
      }
      stored.add(CanonicalForm.asStored(columns.get(i), values.get(i)));
    }
    return stored;
  }

  /** Leading clustering values, in a form that is equal exactly when the server finds them so. */
  public List<ByteBuffer> canonical(List<ByteBuffer> clustering) {
    List<ByteBuffer> canonical = new ArrayList<>(clustering.size());
    for (int i = 0; i < clustering.size(); i++) {
      canonical.add(CanonicalForm.of(structure.clustering().get(i).type(), clustering.get(i)));
    }
    return canonical;
  }

  /** Refuses a row that cannot be placed, before it is grouped with rows that can. */
  public void checkPlace(Key key, long period, List<ByteBuffer> clustering, long expiresAt) {
    bounds.refuseTooOld(clustering, expiresAt, layout());
    var unusedLabel = timeline.label(period);
    if (salt instanceof Salt.Custom) {
      int unusedBucket = bucketFor(layout().read(key, period), key, clustering);
    }
  }

  /** The bucket that a row is put in. */
  public int bucketFor(BucketRange range, Key key, List<ByteBuffer> clustering) {
    return salt.bucket(spreadValues(key, clustering), range);
  }

  /** Counts a write towards the table's hot keys. It has these leading clustering values. */
  public void countWrite(Key key, List<ByteBuffer> leading) {
    if (catalog.writes().wantsSample()) {
      // A write that goes to every bucket, or to a random one, is no load on any one row.
      int row =
          decides(leading.size())
              ? new Salt.Hash(salt.spread()).hash(spreadValues(key, leading))
              : ThreadLocalRandom.current().nextInt();
      catalog.writes().count(key, row);
    }
  }

  /** Counts a read towards the table's hot keys. */
  public void countRead(List<Key> keys) {
    if (catalog.reads().wantsSample()) {
      keys.forEach(key -> catalog.reads().count(key, 0));
    }
  }

  private List<ByteBuffer> spreadValues(Key key, List<ByteBuffer> clustering) {
    int keySize = key.values().size();
    List<ByteBuffer> values = new ArrayList<>(spreadAt.length);
    for (int at : spreadAt) {
      values.add(at < keySize ? key.values().get(at) : clustering.get(at - keySize));
    }
    return values;
  }

  /** The buckets that may hold rows with these leading clustering values. */
  public int[] bucketsWith(BucketRange range, Key key, List<ByteBuffer> leading) {
    return decides(leading.size()) ? new int[] {bucketFor(range, key, leading)} : range.all();
  }

  /** Whether the key and this many leading clustering values decide a row's bucket. */
  public boolean decides(int leading) {
    int known = structure.key().size() + leading;
    return salt.findsRows() && (spreadAt.length == 0 || spreadAt[spreadAt.length - 1] < known);
  }

  public boolean isInPeriod(Partition partition, long period) {
    return structure.period().isEmpty()
        || (timeline.exists(period) && partition.label(structure).equals(timeline.label(period)));
  }

  /** The values of {@link KeyStructure#partition}, in a new list. */
  public List<ByteBuffer> partition(Key key, long period, int bucket) {
    List<ByteBuffer> values = new ArrayList<>(key.values());
    ByteBuffer label = timeline.label(period);
    if (label != null) {
      values.add(label);
    }
    structure.bucket().ifPresent(column -> values.add(IntegerValues.encode(column.type(), bucket)));
    return values;
  }
}
