package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.PartitionRows;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.resize.Companion;
import io.saltpan.internal.resize.Source;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.write.Mutation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The index's part in a resize. Entries are not copied: each score gets a fresh one, in the batch
 * that copies it. Deletes are replayed from their marks, so an old timestamp needs no fence.
 */
record Moves(Index index) implements Companion {

  @Override
  public Mutation accompany(Mutation write) {
    if (!(write instanceof Mutation.Copy copy)) {
      return write;
    }
    ByteBuffer score = index.scoreOf(copy.cells());
    if (score == null || !index.scale.isScore(score)) {
      return copy;
    }
    int ttl = Updates.ttl(copy.cells());
    return new Mutation.Compound(
        copy,
        copy.written(),
        partition -> {
          Member member = Member.of(index.main, partition, copy.rows().fixed());
          return index.rank(member, null, State.first(score), copy.written(), ttl);
        });
  }

  @Override
  public Source marks() {
    Shape main = index.main.shape();
    String deleted = SideSchema.DELETED.cql();
    List<String> selectors =
        Shape.concat(
            main.clustering().stream().map(Column::cql).toList(),
            List.of("WRITETIME(" + deleted + ")", "TTL(" + deleted + ")"));
    return new Source(
        index.side.shape().schema(),
        main.partition(),
        index.side.templates(),
        selectors,
        index.statePrefix);
  }

  @Override
  public List<Mutation> deletes(List<PartitionRows> marks) {
    List<Mutation> deletes = new ArrayList<>();
    int at = index.main.shape().clustering().size();
    for (PartitionRows page : marks) {
      for (Row row : page.rows()) {
        if (!row.isNull(at)) {
          Member member = Member.of(index.main, page.partition(), row);
          deletes.add(delete(member, row.getLong(at), Math.max(1, row.getInt(at + 1))));
        }
      }
    }
    return deletes;
  }

  private Mutation delete(Member member, long timestamp, int ttl) {
    Key key = member.partition().key(index.main.shape());
    return new Mutation.Compound(
        new Mutation.Delete(index.main, key, 0, Slice.of(member.clustering())),
        timestamp,
        partition -> List.of(index.mark(member.in(partition), timestamp, ttl)));
  }
}
