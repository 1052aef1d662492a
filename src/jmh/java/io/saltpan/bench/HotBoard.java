package io.saltpan.bench;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.Cassandra;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** One key with 20,000 rows in 16 buckets, on a real server. */
final class HotBoard implements AutoCloseable {
  private static final int ROWS = 20_000;
  private static final int SPACING = 10_000;

  record Score(String board, int score, UUID player, String note) {}

  private final Saltpan pan = Saltpan.builder(Cassandra.shared().session()).build();
  private final String table = Cassandra.shared().createKeyspace("bench") + ".scores";

  HotBoard() {
    Cassandra.shared()
        .session()
        .execute(
            """
            CREATE TABLE %s (board text, bucket int, score int, player uuid, note text,
              PRIMARY KEY ((board, bucket), score, player))
            WITH CLUSTERING ORDER BY (score DESC, player ASC)
            """
                .formatted(table));
    describe()
        .open()
        .putAll(
            IntStream.range(0, ROWS)
                .mapToObj(
                    i -> new Score("hot", i * SPACING, new UUID(0, i), "the note of row " + i))
                .toList());
  }

  TableBuilder<Score> describe() {
    return pan.table(table, Score.class).buckets("bucket", 16);
  }

  static Query<Score> top(BucketedTable<Score> scores) {
    return scores.query("hot");
  }

  /** A query that no other caller is likely to be making, so that it cannot be shared. */
  static Query<Score> somewhere(BucketedTable<Score> scores) {
    return top(scores).lt("score", ThreadLocalRandom.current().nextInt(ROWS * SPACING));
  }

  @Override
  public void close() {
    pan.close();
  }
}
