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
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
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

/** Fetches the rows of given members, with one {@code IN} for those that share a partition. */
final class MemberLookup {
  private static final int MEMBERS_PER_REQUEST = 100;

  private final Table main;
  private final LazyStatement select;
  private final DataType memberType;

  /**
   * A lookup in the user's table or in the side table.
   *
   * @param query selects the member's columns first, and binds a partition's values
   */
  MemberLookup(Table main, StatementCache statements, String query) {
    List<Column> columns = main.structure().clustering();
    String names = Column.join(columns, Column::cql, ", ");
    this.main = main;
    this.select =
        statements.of(
            query + " AND " + (columns.size() == 1 ? names : "(" + names + ")") + " IN ?");
    this.memberType =
        DataTypes.tupleOf(columns.stream().map(Column::type).toArray(DataType[]::new));
  }

  static MemberLookup inUserTable(Table main, String selectors) {
    String query = new SelectedColumns(main, selectors).cql("", false);
    return new MemberLookup(main, main.statements(), query);
  }

  /** The rows of those members that have one. */
  CompletableFuture<Map<Member, Row>> find(Collection<Member> members, Call call) {
    Map<Member, Row> rows = new HashMap<>();
    return PartitionPager.all(
            most -> plan(members, Math.min(most, MEMBERS_PER_REQUEST)),
            call,
            pages -> {
              for (PartitionRows page : pages) {
                page.rows().forEach(row -> rows.put(Member.of(main, page.partition(), row), row));
              }
              return Futures.done();
            })
        .thenApply(unused -> rows);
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
            List<ByteBuffer> values =
                KeyStructure.concat(partition.values(), List.of(listOf(some)));
            // A page that is exactly full would be followed by an empty one.
            reads.add(
                PartitionPager.of(
                    main, partition, select.bind(values), some.size(), some.size() + 1));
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

  /** The value to bind to {@code IN ?}. Its bytes do not depend on the type of the elements. */
  static ByteBuffer listOf(List<ByteBuffer> elements) {
    return CompositeValues.join(DataTypes.listOf(DataTypes.BLOB), new ArrayList<>(elements));
  }
}
