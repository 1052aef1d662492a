package io.saltpan.index;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** A table of messages in daily periods, its twin, and the instances that a test opens on it. */
final class Inbox implements AutoCloseable {
  static final Duration DAY = Duration.ofDays(1);

  record Message(String user, Instant at, int id, String text) {}

  final Twin<Message> twin =
      Twin.create(
          Message.class,
          "user text, at timestamp, id int, text text",
          "user",
          "day text, bucket int",
          "at DESC, id ASC");

  /** Noon, so that no test meets the start of a period. */
  final Instant now = Instant.now().truncatedTo(ChronoUnit.DAYS).plus(12, ChronoUnit.HOURS);

  final String indexTable = twin.salted() + "_period_index";

  private final List<Saltpan> pans = new CopyOnWriteArrayList<>();

  /** An instance with its own script. */
  record Instance(Script script, Saltpan pan, BucketedTable<Message> table) {
    /** Lets requests through, and collects them. */
    List<Script.Sent> watch() {
      List<Script.Sent> seen = new CopyOnWriteArrayList<>();
      script.reply(
          sent -> {
            seen.add(sent);
            return sent.execute();
          });
      return seen;
    }
  }

  static boolean isForIndex(Script.Sent sent) {
    return sent.cql().contains("_period_index");
  }

  Instance indexed() {
    return open(TableBuilder::periodIndex);
  }

  Instance open(UnaryOperator<TableBuilder<Message>> settings) {
    return open(Db.SESSION, settings);
  }

  Instance open(CqlSession session, UnaryOperator<TableBuilder<Message>> settings) {
    Script script = new Script(session);
    Saltpan pan =
        Saltpan.builder(script.session())
            .clock(Clock.fixed(now, ZoneOffset.UTC))
            .layoutLease(Duration.ofMillis(500))
            .maxClockSkew(Duration.ofMillis(10))
            .build();
    pans.add(pan);
    return new Instance(
        script,
        pan,
        settings.apply(twin.in(pan).buckets("bucket", 4).timeBuckets("day", "at", DAY)).open());
  }

  Message daysAgo(String user, int days) {
    return new Message(user, now.minus(DAY.multipliedBy(days)), days, "sent " + days + " days ago");
  }

  /** Writes one message on each of some days, to the table and the twin. */
  List<Message> put(BucketedTable<Message> table, String user, IntStream days) {
    List<Message> messages = days.mapToObj(day -> daysAgo(user, day)).toList();
    table.putAll(messages);
    twin.insert(messages);
    return messages;
  }

  List<Message> expected(String user) {
    return twin.select("user = ?", user);
  }

  /** All rows of a query, page by page. */
  static List<Message> paged(Query<Message> query, int size) {
    List<Message> all = new ArrayList<>();
    for (Page<Message> page = query.first(size);
        ;
        page = query.after(page.nextCursor().get()).first(size)) {
      all.addAll(page.items());
      if (page.nextCursor().isEmpty()) {
        return all;
      }
    }
  }

  @Override
  public void close() {
    pans.forEach(Saltpan::close);
  }
}
