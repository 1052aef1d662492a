package io.saltpan.internal.job;

import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.PartitionLister;
import io.saltpan.internal.scan.PartitionLister.Listed;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Supplies the partitions that a job works through, a few at a time and always in one order. */
public interface PartitionFeed {
  int PAGE = 512;

  boolean hasNext();

  /** The next partitions, which may be none although more follow. Blocks. */
  List<Partition> next();

  /** Passes over the partition for which {@link #next} has met too many tombstones. */
  default void skipUnreadable() {}

  /** A stream's partitions, starting at {@code from} if it is among them, or else at the first. */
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
    /** The wanted partitions. {@link PartitionLister} explains {@code from} and {@code least}. */
    PartitionFeed scan(
        Predicate<Listed> wanted, @Nullable Partition from, @Nullable ByteBuffer least);
  }

  /** Scans a whole table, in token order. */
  static Scanner scanner(JobClient client, CopySource source) {
    return (wanted, from, least) ->
        scanned(client, new PartitionLister(source, from, least), wanted);
  }

  private static PartitionFeed scanned(
      JobClient client, PartitionLister lister, Predicate<Listed> wanted) {
    return new PartitionFeed() {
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
        return client.call(lister::next).stream().filter(wanted).map(Listed::partition).toList();
      }
    };
  }
}
