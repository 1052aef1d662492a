package io.saltpan.internal.resize;

import io.saltpan.internal.layout.PartitionRows;
import io.saltpan.internal.write.Mutation;
import java.util.List;

/** A table of Saltpan's own that has the partitions of a user's, and moves with them. */
public interface Companion {
  /** A write to a new range, with whatever has to be written beside it. */
  Mutation accompany(Mutation write);

  /** Its rows that may hold the mark of a delete. */
  Source marks();

  /** The deletes that such rows stand for, with their own timestamps. */
  List<Mutation> deletes(List<PartitionRows> marks);
}
