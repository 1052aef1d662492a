package io.saltpan.counter;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.CallOptions;
import io.saltpan.Counters;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Errors;
import io.saltpan.testing.Db;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Several sources' events go to a counter and to a ranking's member on two instances, and both are
 * compared with a plain sum. Amounts are large enough for the running totals to wrap around.
 */
@Tag("soak")
class SeededEventsTest {
  private static final List<String> SOURCES =
      List.of("clicks-7", "start:source:clicks-7", "点".repeat(998) + "😀");
  private static final String KEY = "chess";

  record Player(String board, int id, Long score) {}

  private record Instance(Saltpan pan, Counters counters, Ranking<Player> ranking) {}

  private final String players =
      Db.table("(board text, bucket int, id int, score bigint, PRIMARY KEY ((board, bucket), id))");
  private final String counts = players + "_counts";
  private final MovableClock clock = MovableClock.atNoon();
  private final Script script = new Script(SESSION);
  private final Instance[] instances = {start(0), start(1)};
  private final long[] positions = new long[SOURCES.size()];
  private long expected;

  /** The second has another lease, and asks for a level that adds have to raise. */
  private Instance start(int which) {
    Saltpan.Builder builder = Saltpan.builder(script.session()).clock(clock);
    Saltpan pan = (which == 0 ? builder : builder.layoutLease(Duration.ofMinutes(2))).build();
    CallOptions options =
        which == 0 ? CallOptions.none() : CallOptions.none().withConsistency(ConsistencyLevel.ONE);
    return new Instance(
        pan,
        pan.counters(counts)
            .key("k", DataTypes.TEXT)
            .expireAfter(Duration.ofHours(1))
            .open()
            .with(options),
        pan.table(players, Player.class).buckets("bucket", 2).openRanking("score").with(options));
  }

  @AfterEach
  void close() {
    Arrays.stream(instances).forEach(instance -> instance.pan().close());
  }

  @Test
  void theTotalsAreThoseOfTheModelThroughRestartsAndChangesOfTheLifetime() {
    Seeds.run(
        0,
        random -> {
          for (int ttl : new int[] {3600, 0, 60, 3600}) {
            SESSION.execute("ALTER TABLE " + counts + " WITH default_time_to_live = " + ttl);
            restart();
            check(random, 40);
          }
        });
  }

  private void check(Random random, int rounds) {
    for (int round = 0; round < rounds; round++) {
      beginAgain(random);
      send(random, 0, Long.MAX_VALUE / 2);
      for (int event = 0; event < 5; event++) {
        send(
            random, random.nextInt(SOURCES.size()), random.nextInt(3) * random.nextLong(-999, 999));
        Instance reader = any(random);
        assertThat(reader.counters().get(KEY)).as("counter").isEqualTo(expected);
        assertThat(reader.ranking().get(KEY, 1)).contains(new Player(KEY, 1, expected));
      }
    }
  }

  private void restart() {
    close();
    Arrays.setAll(instances, this::start);
  }

  private Instance any(Random random) {
    return instances[random.nextInt(instances.length)];
  }

  private void beginAgain(Random random) {
    if (random.nextBoolean() || neverExpires()) {
      any(random).counters().reset(KEY);
    } else {
      clock.advance(Duration.ofHours(2));
      if (random.nextInt(3) == 0) {
        expireRows();
        // Rows last for a week more, by when the instances have forgotten their failures.
        restart();
      }
    }
    Instance instance = any(random);
    expected = 0;
    if (random.nextBoolean()) {
      instance.ranking().delete(KEY, 1);
    } else {
      expected = random.nextInt(100);
      instance.ranking().put(new Player(KEY, 1, expected));
      instance.counters().add(expected, KEY);
    }
  }

  private boolean neverExpires() {
    return SESSION.execute("SELECT saltpan_state FROM " + counts).all().stream()
        .anyMatch(row -> !row.isNull(0) && row.getTupleValue(0).getLong(3) == Long.MAX_VALUE);
  }

  /** The end of a TTL leaves a tombstone with the cell's own timestamp, as these deletes do. */
  private void expireRows() {
    long reset = 0;
    for (Row row :
        SESSION.execute("SELECT saltpan_slot, WRITETIME(saltpan_state) FROM " + counts)) {
      reset = row.getString(0).isEmpty() ? row.getLong(1) : reset;
      SESSION.execute(
          "DELETE FROM " + counts + " USING TIMESTAMP ? WHERE k = ? AND saltpan_slot = ?",
          row.isNull(1) ? reset : row.getLong(1),
          KEY,
          row.getString(0));
    }
  }

  /** Sends a source's next event. It may fail first, be given up, or be delivered twice. */
  private void send(Random random, int source, long amount) {
    long position = positions[source] += 1 + random.nextInt(3);
    String name = SOURCES.get(source);
    int fate = random.nextInt(6);
    boolean givenUp = fate == 0;
    if (fate < 2) {
      Instance failing = any(random);
      script.reply(
          sent ->
              sent.isRead() != givenUp || !sent.cql().matches(".*saltpan_(slot|state).*")
                  ? sent.execute()
                  : (givenUp ? CompletableFuture.completedFuture(null) : sent.execute())
                      .thenCompose(unused -> CompletableFuture.failedFuture(Errors.invalid("no"))));
      assertThatThrownBy(() -> failing.counters().from(name, position).add(amount, KEY))
          .isInstanceOf(SaltpanException.class);
      assertThatThrownBy(() -> failing.ranking().from(name, position).add(amount, KEY, 1))
          .isInstanceOf(SaltpanException.class);
      script.heal();
    }
    long counted = givenUp ? 0 : amount;
    for (int delivery = 0; delivery < (fate == 2 ? 2 : 1); delivery++) {
      Instance consumer = any(random);
      consumer.counters().from(name, position).add(counted, KEY);
      consumer.ranking().from(name, position).add(counted, KEY, 1);
    }
    expected += counted;
  }
}
