package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.job.CopySink;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.write.Lifetime;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Rebuilds a ranking, by writing for each row of the user's table the entry that its put would have
 * made. The entry has the score's own timestamp, so it never undoes a later write. It goes to the
 * partition where the row was read and needs no lease, since a resize ranks the rows that it
 * copies.
 */
record SideTableRebuild(RankingSideTable side) implements CopySink {
  private static final int MEMBERS_PER_BATCH = 100;

  CopySource source() {
    KeyStructure structure = side.main.structure();
    List<String> selectors =
        KeyStructure.concat(
            structure.clustering().stream().map(Column::cql).toList(),
            CopySource.cellOf(side.score));
    return new CopySource(
        structure.schema(), structure.partition(), side.main.statements(), selectors, List.of());
  }

  @Override
  public CompletableFuture<Void> write(List<PartitionRows> pages, int elapsed, Call call) {
    List<Member> members = new ArrayList<>();
    for (PartitionRows page : pages) {
      page.rows().forEach(row -> members.add(Member.of(side.main, page.partition(), row)));
    }
    return side.states
        .current(members, call)
        .thenCompose(known -> call.send(batches(pages, known)))
        .thenAccept(answers -> {});
  }

  private List<Request> batches(List<PartitionRows> pages, Map<Member, MemberState> known) {
    List<Request> batches = new ArrayList<>();
    for (PartitionRows page : pages) {
      for (List<Row> rows : MemberLookup.chunks(page.rows(), MEMBERS_PER_BATCH)) {
        List<LazyStatement.WithValues> writes = new ArrayList<>();
        rows.forEach(row -> writes.addAll(rank(page.partition(), row, known)));
        if (!writes.isEmpty()) {
          batches.add(side.batch(page.partition(), writes));
        }
      }
    }
    return batches;
  }

  private List<LazyStatement.WithValues> rank(
      Partition partition, Row row, Map<Member, MemberState> known) {
    int at = side.main.structure().clustering().size();
    ByteBuffer score = row.getBytesUnsafe(at);
    if (score == null || !side.grid.isScore(score)) {
      return List.of();
    }
    Member member = Member.of(side.main, partition, row);
    MemberState before = known.get(member);
    // An entry may outlive its member, but must not expire first.
    int ttl = row.isNull(at + 2) ? 0 : Lifetime.longer(row.getInt(at + 2), 1);
    return side.rank(
        member, before, MemberState.next(before, score, side.grid), row.getLong(at + 1), ttl);
  }
}
