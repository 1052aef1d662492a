package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.job.CopySink;
import io.saltpan.internal.job.CopySource;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Gives each row of the user's table the entry that its write would have made, in the partition
 * where it was read. That has the score's own write time, so it never undoes a later write, and it
 * needs no lease: a resize ranks whatever it moves.
 */
record SideTableRebuild(RankingSideTable index, MemberStateReader states) implements CopySink {
  private static final int MEMBERS_PER_BATCH = 100;

  CopySource source() {
    KeyStructure structure = index.main.structure();
    List<String> selectors =
        KeyStructure.concat(
            structure.clustering().stream().map(Column::cql).toList(),
            CopySource.cellOf(index.score));
    return new CopySource(
        structure.schema(), structure.partition(), index.main.templates(), selectors, List.of());
  }

  @Override
  public CompletableFuture<Void> write(List<PartitionRows> pages, int elapsed, Call call) {
    List<Member> members = new ArrayList<>();
    for (PartitionRows page : pages) {
      page.rows().forEach(row -> members.add(Member.of(index.main, page.partition(), row)));
    }
    return states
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
          batches.add(index.batch(page.partition(), writes));
        }
      }
    }
    return batches;
  }

  private List<LazyStatement.WithValues> rank(
      Partition partition, Row row, Map<Member, MemberState> known) {
    int at = index.main.structure().clustering().size();
    ByteBuffer score = row.getBytesUnsafe(at);
    if (score == null || !index.scale.isScore(score)) {
      return List.of();
    }
    Member member = Member.of(index.main, partition, row);
    MemberState before = known.get(member);
    // An entry may outlive its member, but must not expire first.
    int ttl = row.isNull(at + 2) ? 0 : RankingSideTable.longer(row.getInt(at + 2), 1);
    return index.rank(
        member, before, MemberState.next(before, score, index.scale), row.getLong(at + 1), ttl);
  }
}
