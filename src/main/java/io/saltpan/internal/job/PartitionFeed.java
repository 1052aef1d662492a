package io.saltpan.internal.job;

import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.scan.PartitionLister;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The partitions that a job works through, always in the same order. */
public interface PartitionFeed {
  int PAGE = 512;

  boolean hasNext();

  /** Some more of them, or perhaps none this time. Blocks. */
  List<Partition> next();

  /** Passes over the partition for which {@link #next} has met too many tombstones. */
  default void skipUnreadable() {}

  /** Those of a stream, starting at {@code from} if that is among them, or else at the first. */
  static PartitionFeed listed(Supplier<Stream<Partition>> all, @Nullable Partition from) {
    boolean resumes = from != null && all.get().anyMatch(from::equals);
    Iterator<Partition> rest =
        all.get().dropWhile(next -> resumes && !next.equals(from)).iterator();
    return new PartitionFeed() {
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

  /** Scans a table's partitions. */
  interface Scanner {
    /**
     * Those that have a live row, and pass a test.
     *
     * @param from the partition to start at, or null for the first
     * @param least if not null, a partition may be left out whose first clustering values are all
     *     less
     */
    PartitionFeed scan(Wanted wanted, @Nullable Partition from, @Nullable ByteBuffer least);
  }

  /** Decides which of a table's partitions a job works on. */
  interface Wanted {
    /**
     * Tests a partition that has a live row.
     *
     * @param firstClustering that of one of its live rows, or null if the table has no such column
     */
    boolean test(Partition partition, @Nullable ByteBuffer firstClustering);
  }

  /**
   * Those of a whole table that pass a test, in token order. The source's prefix plays no part,
   * since a partition without such rows may still have others to delete.
   */
  final class Scanned implements PartitionFeed {
    private final JobClient cluster;
    private final PartitionLister lister;
    private final Wanted wanted;

    /**
     * Sends nothing yet.
     *
     * @param from the partition to start at, or null for the first
     * @param least if not null, a partition may be left out whose first clustering values are all
     *     less
     */
    Scanned(
        JobClient cluster,
        CopySource source,
        Wanted wanted,
        @Nullable Partition from,
        @Nullable ByteBuffer least) {
      this.cluster = cluster;
      this.wanted = wanted;
      this.lister =
          new PartitionLister(source.schema(), source.partition(), source.templates(), from, least);
    }

    @Override
    public boolean hasNext() {
      return lister.hasNext();
    }

    @Override
    public void skipUnreadable() {
      lister.skipUnreadable();
    }

    @Override
    public List<Partition> next() {
      return cluster.call(lister::next).stream()
          .filter(listed -> wanted.test(listed.partition(), listed.firstClustering()))
          .map(PartitionLister.Listed::partition)
          .toList();
    }
  }
}
