package io.saltpan.internal.write;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Template;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A change to one key in one period, in raw values. The layout decides its buckets. */
public sealed interface Mutation {

  Table table();

  Key key();

  long period();

  /** The rows that it changes. */
  Slice rows();

  /**
   * Writes one row.
   *
   * @param values the regular columns' values, which may be null or unset
   * @param ttl in seconds, or null for the table's default
   */
  record Put(
      Table table,
      Key key,
      long period,
      Slice rows,
      List<@Nullable ByteBuffer> values,
      @Nullable Integer ttl)
      implements Mutation {}

  /**
   * Writes cells that were read elsewhere, with the timestamp that they had.
   *
   * @param adds whether its one value holds elements to add to a set or map
   */
  record Copy(Put cells, long written, boolean adds) implements Mutation {
    @Override
    public Table table() {
      return cells.table();
    }

    @Override
    public Key key() {
      return cells.key();
    }

    @Override
    public long period() {
      return cells.period();
    }

    @Override
    public Slice rows() {
      return cells.rows();
    }

    @Override
    public long timestamp(long ofItsWrite) {
      return written;
    }

    @Override
    public long bytes() {
      return cells.bytes();
    }
  }

  /** Deletes a row, a range of rows, or all of them. */
  record Delete(Table table, Key key, long period, Slice rows) implements Mutation {}

  /**
   * A change to one row, with writes to a table that has the same partition key. They share a batch
   * of one partition, so a replica gets all of them or none. That table has to keep a mark of each
   * delete for a resize to replay, since no fence applies.
   *
   * @param beside gives those writes for a partition
   */
  record Compound(Mutation change, long written, Function<Partition, List<Template.Bound>> beside)
      implements Mutation {
    @Override
    public Table table() {
      return change.table();
    }

    @Override
    public Key key() {
      return change.key();
    }

    @Override
    public long period() {
      return change.period();
    }

    @Override
    public Slice rows() {
      return change.rows();
    }

    @Override
    public long timestamp(long ofItsWrite) {
      return written;
    }

    @Override
    public long bytes() {
      return change.bytes();
    }
  }

  /** Its timestamp, which is that of the write that carries it unless it has one of its own. */
  default long timestamp(long ofItsWrite) {
    return ofItsWrite;
  }

  /** The bytes of the values that it sends. */
  default long bytes() {
    long values = this instanceof Put put ? bytesOf(put.values()) : 0;
    return values + bytesOf(key().values()) + bytesOf(rows().fixed());
  }

  private static long bytesOf(List<? extends @Nullable ByteBuffer> values) {
    long bytes = 0;
    for (ByteBuffer value : values) {
      bytes += Integer.BYTES + (value == null ? 0 : value.remaining());
    }
    return bytes;
  }
}
