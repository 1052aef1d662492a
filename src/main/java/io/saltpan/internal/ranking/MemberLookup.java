package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Fetches the rows of given members, with one {@code IN} for those that share a partition. */
final class MemberLookup {
  static final int MEMBERS_PER_REQUEST = 100;

  private final Table main;
  private final LazyStatement select;
  private final DataType memberType;

  /**
   * A lookup in {@code from}, which is the user's table {@code main} or its side table.
   *
   * @param selectors starts with the member's columns
   * @param conditions restricts the clustering columns that come before the member's, if any
   */
  MemberLookup(Table main, Table from, String selectors, String conditions) {
    List<Column> columns = main.structure().clustering();
    String names = Column.join(columns, Column::cql, ", ");
    String in = " AND " + (columns.size() == 1 ? names : "(" + names + ")") + " IN ?";
    this.main = main;
    this.select =
        from.statements()
            .of(new SelectedColumns(from, List.of(), selectors).cql(conditions + in, false));
    this.memberType =
        DataTypes.tupleOf(columns.stream().map(Column::type).toArray(DataType[]::new));
  }

  /** What {@code parse} makes of each member's row, in a new map. Null counts as no row. */
  <V> CompletableFuture<Map<Member, V>> find(
      Collection<Member> members, Call call, Function<Row, @Nullable V> parse) {
    Map<Member, V> found = new HashMap<>();
    return PartitionPager.all(
            most -> plan(members, Math.min(most, MEMBERS_PER_REQUEST)),
            call,
            pages -> {
              for (PartitionRows page : pages) {
                for (Row row : page.rows()) {
                  found.compute(
                      Member.of(main, page.partition(), row), (member, old) -> parse.apply(row));
                }
              }
              return Futures.done();
            })
        .thenApply(unused -> found);
  }

  private List<PartitionPager> plan(Collection<Member> members, int perRequest) {
    Map<Partition, List<ByteBuffer>> partitions = new LinkedHashMap<>();
    for (Member member : new LinkedHashSet<>(members)) {
      partitions
          .computeIfAbsent(member.partition(), unused -> new ArrayList<>())
          .add(encode(member));
    }
    List<PartitionPager> reads = new ArrayList<>();
    partitions.forEach(
        (partition, all) -> {
          for (List<ByteBuffer> some : chunks(all, perRequest)) {
            // A page that is exactly full would be followed by an empty one.
            reads.add(PartitionPager.of(main, partition, select, some, some.size() + 1));
          }
        });
    return reads;
  }

  private ByteBuffer encode(Member member) {
    List<ByteBuffer> values = member.clustering();
    return values.size() == 1
        ? values.get(0)
        : CompositeValues.join(memberType, new ArrayList<>(values));
  }

  static <E> List<List<E>> chunks(List<E> all, int size) {
    List<List<E>> chunks = new ArrayList<>();
    for (int start = 0, end; start < all.size(); start = end) {
      end = start + Math.min(size, all.size() - start);
      chunks.add(all.subList(start, end));
    }
    return chunks;
  }
}
