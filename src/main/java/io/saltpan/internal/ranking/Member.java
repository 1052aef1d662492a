package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Table;
import java.nio.ByteBuffer;
import java.util.List;

/** The address of a member's rows in both tables. Its clustering values are canonical. */
record Member(Partition partition, List<ByteBuffer> clustering) {

  static Member of(Table table, Partition partition, List<ByteBuffer> clustering) {
    return new Member(partition, table.canonical(clustering));
  }

  /** The member of a row that starts with the table's clustering columns. */
  static Member of(Table table, Partition partition, Row row) {
    return of(table, partition, Partition.of(row, table.shape().clustering().size()).values());
  }

  /** This member in another range of buckets. */
  Member in(Partition other) {
    return new Member(other, clustering);
  }
}
