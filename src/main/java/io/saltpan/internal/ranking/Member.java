package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Identifies one ranked row, in the user's table and in the side table. Two members are equal if
 * the server takes their keys for equal.
 *
 * @param clustering the values to bind
 * @param identity the same values in canonical form, which is only for comparing
 */
record Member(Partition partition, List<ByteBuffer> clustering, List<ByteBuffer> identity) {

  static Member of(Table table, Partition partition, List<ByteBuffer> clustering) {
    return new Member(partition, clustering, table.canonical(clustering));
  }

  /** The member of a row that starts with the table's clustering columns. */
  static Member of(Table table, Partition partition, Row row) {
    return of(table, partition, Partition.of(row, table.structure().clustering().size()).values());
  }

  /** A member in the partition where a layout has it read. */
  static Member under(Layout layout, Table table, Key key, List<ByteBuffer> clustering) {
    int bucket = table.bucketFor(layout.read(key, 0), key, clustering);
    return of(table, new Partition(table.partition(key, 0, bucket)), clustering);
  }

  /** This member in another range of buckets. */
  Member in(Partition other) {
    return new Member(other, clustering, identity);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Member that
        && identity.equals(that.identity)
        && partition.equals(that.partition);
  }

  @Override
  public int hashCode() {
    return 31 * partition.hashCode() + identity.hashCode();
  }
}
