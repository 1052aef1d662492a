package io.saltpan.internal.layout;

import io.saltpan.internal.merge.Canonical;
import io.saltpan.internal.merge.RowOrder;
import io.saltpan.internal.request.Templates;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** An open table, as reads and writes see it: its shape and order, and where each row lives. */
public final class Table {

  /** The server's limit on a partition key, and on all clustering values together. */
  private static final int MAX_KEY_BYTES = 65_535;

  private final Shape shape;
  private final Salt salt;
  private final Timeline timeline;
  private final PeriodBounds bounds;
  private final TableCatalog catalog;
  private final Templates templates;
  private final RowOrder order;
  private final RowOrder reversedOrder;

  /** Where each spread column is in the primary key, in ascending order. */
  private final int[] spreadAt;

  public Table(Shape shape, Salt salt, Timeline timeline, TableCatalog catalog) {
    this.shape = shape;
    this.salt = salt;
    this.timeline = timeline;
    this.bounds = new PeriodBounds(shape.name(), timeline);
    this.catalog = catalog;
    this.templates = new Templates(shape.schema().id());
    this.order = orderOf(shape);
    this.reversedOrder = order.reversed();
    this.spreadAt = salt.spread().stream().mapToInt(shape.primaryKey()::indexOf).toArray();
  }

  private static RowOrder orderOf(Shape shape) {
    List<Column> clustering = shape.clustering();
    try {
      return new RowOrder(
          clustering.stream().map(Column::type).toList(),
          clustering.stream().map(Column::descending).toList());
    } catch (IllegalArgumentException e) {
      throw shape.name().refuse("its buckets cannot be merged: " + e.getMessage() + ".");
    }
  }

  public Shape shape() {
    return shape;
  }

  public TableName name() {
    return shape.name();
  }

  public Timeline timeline() {
    return timeline;
  }

  public Templates templates() {
    return templates;
  }

  public PeriodBounds bounds() {
    return bounds;
  }

  public TableCatalog catalog() {
    return catalog;
  }

  /** The layout last seen, for estimates. Only one under a lease may place rows. */
  public Layout layout() {
    return catalog.layout();
  }

  /** The schema as it was last read. That of {@link #shape} is from when the table was opened. */
  public TableSchema currentSchema() {
    return catalog.schema().snapshot().table();
  }

  /** A table that has this one's partition key and spread columns, and follows its layout. */
  public Table sibling(Shape other) {
    return new Table(other, salt, timeline, catalog);
  }

  /** Whether its rows have a bucket that a resize could change. */
  public boolean isResizable() {
    return shape.bucket().isPresent() && !isRandom();
  }

  public RowOrder order(boolean reversed) {
    return reversed ? reversedOrder : order;
  }

  /** Whether rows with one primary key may be in several buckets, as different rows. */
  public boolean isRandom() {
    return salt instanceof Salt.Random;
  }

  /** The key at the start of a row's encoded values. */
  public Key key(List<ByteBuffer> values) {
    if (shape.hidden().isEmpty() && shape.key().size() == 1 && !values.get(0).hasRemaining()) {
      throw name()
          .refuse(
              shape.key().get(0) + " is empty, but is the whole partition key. Give it a value.");
    }
    return new Key(stored(shape.key(), values.subList(0, shape.key().size())));
  }

  /** The clustering values of an encoded primary key. */
  public List<ByteBuffer> clustering(List<ByteBuffer> primaryKey) {
    return stored(shape.clustering(), primaryKey.subList(shape.key().size(), primaryKey.size()));
  }

  /** Encoded values of the first few of {@code columns}, as the server would store them. */
  public List<ByteBuffer> stored(List<Column> columns, List<ByteBuffer> values) {
    List<ByteBuffer> stored = new ArrayList<>(values.size());
    long size = 0;
    for (int i = 0; i < values.size(); i++) {
      size += values.get(i).remaining();
      if (size > MAX_KEY_BYTES) {
        throw name()
            .refuse(
                "the values of %s take more than %,d bytes, Cassandra's limit for a key. Shorten them."
                    .formatted(Column.names(columns.subList(0, i + 1)), MAX_KEY_BYTES));
      }
      stored.add(Canonical.asStored(columns.get(i), values.get(i)));
    }
    return stored;
  }

  /** Leading clustering values, in a form that is equal exactly when the server finds them so. */
  public List<ByteBuffer> canonical(List<ByteBuffer> clustering) {
    List<ByteBuffer> canonical = new ArrayList<>(clustering.size());
    for (int i = 0; i < clustering.size(); i++) {
      canonical.add(Canonical.of(shape.clustering().get(i).type(), clustering.get(i)));
    }
    return canonical;
  }

  /** Refuses a row that has no partition, before it is grouped with others that have. */
  public void checkPlace(Key key, long period, List<ByteBuffer> clustering, long expiresAt) {
    bounds.refuseTooOld(clustering, expiresAt, layout());
    var unusedLabel = timeline.label(period);
    if (salt instanceof Salt.Custom) {
      int unusedBucket = bucketFor(layout().read(key, period), key, clustering);
    }
  }

  /** The bucket that a row is put in. */
  public int bucketFor(BucketRange range, Key key, List<ByteBuffer> clustering) {
    int keySize = key.values().size();
    List<ByteBuffer> values = new ArrayList<>(spreadAt.length);
    for (int at : spreadAt) {
      values.add(at < keySize ? key.values().get(at) : clustering.get(at - keySize));
    }
    return salt.bucket(values, range);
  }

  /** The buckets that may hold rows with these leading clustering values. */
  public int[] bucketsWith(BucketRange range, Key key, List<ByteBuffer> leading) {
    return decides(leading.size()) ? new int[] {bucketFor(range, key, leading)} : range.all();
  }

  /** Whether the key and this many leading clustering values decide a row's bucket. */
  public boolean decides(int leading) {
    int known = shape.key().size() + leading;
    return !isRandom() && (spreadAt.length == 0 || spreadAt[spreadAt.length - 1] < known);
  }

  public boolean isInPeriod(Partition partition, long period) {
    return shape.period().isEmpty() || partition.label(shape).equals(timeline.label(period));
  }

  /** The values of {@link Shape#partition}, in a new list. */
  public List<ByteBuffer> partition(Key key, long period, int bucket) {
    List<ByteBuffer> values = new ArrayList<>(key.values());
    ByteBuffer label = timeline.label(period);
    if (label != null) {
      values.add(label);
    }
    shape.bucket().ifPresent(column -> values.add(Integers.encode(column.type(), bucket)));
    return values;
  }
}
