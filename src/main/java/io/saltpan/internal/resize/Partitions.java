package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Template;
import io.saltpan.internal.schema.Column;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The partitions that a job works through, always in the same order. */
interface Partitions {
  int PAGE = 512;

  boolean hasNext();

  /** Some more of them, or perhaps none this time. Blocks. */
  List<Partition> next();

  /** Those of a stream, starting at {@code from} unless that is null. */
  static Partitions listed(Stream<Partition> all, @Nullable Partition from) {
    Iterator<Partition> rest = all.dropWhile(next -> from != null && !next.equals(from)).iterator();
    return new Partitions() {
      @Override
      public boolean hasNext() {
        return rest.hasNext();
      }

      @Override
      public List<Partition> next() {
        List<Partition> page = new ArrayList<>();
        while (page.size() < PAGE && rest.hasNext()) {
          page.add(rest.next());
        }
        return page;
      }
    };
  }

  /** Those of a whole table that pass a test, in token order. */
  final class Scanned implements Partitions {
    private final Cluster cluster;
    private final Template.Bound select;
    private final int columns;
    private final Predicate<Partition> wanted;
    private @Nullable ByteBuffer pagingState;
    private boolean more = true;

    Scanned(Cluster cluster, Source source, Predicate<Partition> wanted, @Nullable Partition from) {
      this.cluster = cluster;
      this.wanted = wanted;
      this.columns = source.partition().size();
      String cql = Partition.distinctCql(source.schema().name(), source.partition());
      List<Column> key = source.schema().partitionKey();
      List<ByteBuffer> values = new ArrayList<>();
      if (from != null) {
        cql +=
            " WHERE token(%s) >= token(%s)"
                .formatted(Column.join(key, Column::cql, ", "), Column.join(key, c -> "?", ", "));
        key.forEach(column -> values.add(from.values().get(source.partition().indexOf(column))));
      }
      this.select = source.templates().of(cql).bind(values);
    }

    @Override
    public boolean hasNext() {
      return more;
    }

    @Override
    public List<Partition> next() {
      AsyncResultSet answer =
          cluster.send(List.of(new Request.Read(0, select, PAGE, pagingState))).get(0);
      more = answer.hasMorePages();
      pagingState = answer.getExecutionInfo().getPagingState();
      List<Partition> page = new ArrayList<>();
      for (Row row : answer.currentPage()) {
        page.add(Partition.of(row, columns));
      }
      page.removeIf(wanted.negate());
      return page;
    }
  }
}
