package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.PartitionRows;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.resize.Companion;
import io.saltpan.internal.resize.Source;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableSchema;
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
    TableSchema side = index.side.shape().schema();
    String select =
        "SELECT %1$s, WRITETIME(%2$s), TTL(%2$s), %3$s FROM %4$s WHERE %5$s"
            .formatted(
                Column.join(main.clustering(), Column::cql, ", "),
                SideSchema.DELETED.cql(),
                main.clustering().get(0).cql(),
                side.name().cql(),
                index.statesCql);
    // Among themselves, states are clustered as the members are.
    TableSchema states =
        new TableSchema(
            side.name(),
            side.id(),
            side.partitionKey(),
            main.clustering(),
            side.regular(),
            0,
            side.gcGraceSeconds());
    return new Source(states, main.partition(), index.side.templates(), select);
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
