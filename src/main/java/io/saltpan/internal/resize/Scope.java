package io.saltpan.internal.resize;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Move;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Rules;
import io.saltpan.internal.layout.Schedule;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.schema.Shape;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that a move concerns. Those of single keys in known periods can be listed; to find
 * any others, the table's partition keys are scanned.
 */
final class Scope {
  private final Cluster cluster;
  private final Source source;
  private final Table table;
  private final Layout layout;
  private final Move move;

  /** The periods that move, or null if that is all of them, however far back they go. */
  private final long @Nullable [] periods;

  /** The scope of a move in a table whose rows are in no period after {@code lastPeriod}. */
  Scope(Cluster cluster, Source source, Table table, Layout layout, long lastPeriod) {
    this.cluster = cluster;
    this.source = source;
    this.table = table;
    this.layout = layout;
    this.move = layout.requireMove();
    if (table.shape().period().isEmpty()) {
      periods = new long[] {0};
    } else if (move.from() == Schedule.ALWAYS) {
      periods = null;
    } else {
      periods =
          LongStream.rangeClosed(move.from(), lastPeriod)
              .filter(table.timeline()::exists)
              .toArray();
    }
  }

  /** The partitions whose rows have to be copied. */
  Partitions leaving(@Nullable Partition from) {
    return without(move.target(), false, from);
  }

  /** The partitions that are left over at the end, those of abandoned proposals included. */
  Partitions unused() {
    return without(layout.reading(), true, null);
  }

  /** The old partitions, and perhaps those of the move itself, that some rules do not use. */
  private Partitions without(Rules kept, boolean own, @Nullable Partition from) {
    LongPredicate taken =
        bucket -> own && bucket >= move.firstBucket() && bucket < layout.nextBucket();
    if (periods != null && layout.rules().usual().equals(move.target().usual())) {
      return Partitions.listed(() -> list(periods, kept, own), from);
    }
    Shape shape = table.shape();
    Map<ByteBuffer, Long> labels = new HashMap<>();
    if (periods != null && shape.period().isPresent()) {
      for (long period : periods) {
        labels.put(table.timeline().label(period), period);
      }
    }
    return new Partitions.Scanned(
        cluster,
        source,
        (partition, firstClustering) -> {
          Key key = partition.key(shape);
          long bucket = partition.bucket(shape);
          if (periods == null || shape.period().isEmpty()) {
            return (layout.rules().of(key).uses(bucket) || taken.test(bucket))
                && !kept.of(key).uses(bucket);
          }
          Long period = labels.get(partition.label(shape));
          return period != null
              && (layout.rules().at(key, period).contains(bucket) || taken.test(bucket))
              && !kept.at(key, period).contains(bucket);
        },
        from,
        null);
  }

  /** Period by period, so that a later run, which sees more periods, keeps the order. */
  private Stream<Partition> list(long[] all, Rules kept, boolean own) {
    List<Key> keys =
        Stream.concat(
                layout.rules().keys().keySet().stream(), move.target().keys().keySet().stream())
            .distinct()
            .filter(key -> !layout.rules().of(key).equals(move.target().of(key)))
            .sorted(Scope::byBytes)
            .toList();
    return LongStream.range(0, (long) all.length * keys.size())
        .boxed()
        .flatMap(
            index -> {
              long period = all[(int) (index / keys.size())];
              Key key = keys.get((int) (index % keys.size()));
              BucketRange old = layout.rules().at(key, period);
              IntStream taken =
                  own && !old.equals(move.target().at(key, period))
                      ? IntStream.rangeClosed(move.firstBucket(), (int) (layout.nextBucket() - 1))
                      : IntStream.empty();
              return IntStream.concat(IntStream.of(old.all()), taken)
                  .filter(bucket -> !kept.at(key, period).contains(bucket))
                  .mapToObj(bucket -> new Partition(table.partition(key, period, bucket)));
            });
  }

  private static int byBytes(Key a, Key b) {
    int order = 0;
    for (int i = 0; order == 0 && i < a.values().size(); i++) {
      order = a.values().get(i).compareTo(b.values().get(i));
    }
    return order;
  }
}
