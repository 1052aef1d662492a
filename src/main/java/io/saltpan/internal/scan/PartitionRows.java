package io.saltpan.internal.scan;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import java.util.ArrayList;
import java.util.List;

/** Some rows of one partition, as one request returned them. */
public record PartitionRows(Partition partition, List<Row> rows) {

  public static PartitionRows of(Partition partition, AsyncResultSet answer) {
    List<Row> rows = new ArrayList<>(answer.remaining());
    answer.currentPage().forEach(rows::add);
    return new PartitionRows(partition, rows);
  }
}
