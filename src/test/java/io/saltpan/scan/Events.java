package io.saltpan.scan;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Rows of six keys over three days, of which the key {@code k0} has half. */
final class Events {
  @SuppressWarnings("TimeInStaticInitializer") // Rows need only be dated about now.
  static final Instant NOW = Instant.now().truncatedTo(ChronoUnit.SECONDS);

  record Event(String source, Instant at, int id, String text) {}

  static final List<Event> ALL =
      IntStream.range(0, 240)
          .mapToObj(
              i ->
                  new Event(
                      "k" + (i % 2 == 0 ? 0 : 1 + i % 5),
                      daysAgo(i % 3).minusSeconds(i % 7),
                      i,
                      "text " + i))
          .toList();

  private Events() {}

  static Instant daysAgo(int days) {
    return NOW.minus(Duration.ofDays(days));
  }

  static String table() {
    return Twin.table(
        "source text, at timestamp, id int, text text, day text, bucket int",
        "day, source, bucket",
        "at DESC, id ASC");
  }

  static TableBuilder<Event> daily(Saltpan pan, String table) {
    return pan.table(table, Event.class)
        .buckets("bucket", 2)
        .bucketsFor(3, "k0")
        .timeBuckets("day", "at", Duration.ofDays(1))
        .earliest(daysAgo(4));
  }

  /** Scripts the replies to reads of one table, so that the instance's own work is left alone. */
  static void replyToReads(
      Script script, String table, Function<Script.Sent, CompletableFuture<AsyncResultSet>> reply) {
    String quoted = '"' + table.substring(table.indexOf('.') + 1) + '"';
    script.reply(
        sent -> sent.isRead() && sent.cql().contains(quoted) ? reply.apply(sent) : sent.execute());
  }
}
