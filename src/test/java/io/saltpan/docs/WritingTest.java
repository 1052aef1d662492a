package io.saltpan.docs;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.PutAllException;
import io.saltpan.Saltpan;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The examples of docs/writing.md. */
class WritingTest {
  record User(String status, int id, String name) {}

  private static final Script SCRIPT = new Script(SESSION);
  private static final String TABLE =
      Twin.table("status text, bucket int, id int, name text", "status, bucket", "id ASC");
  @AutoClose private static final Saltpan pan = Saltpan.builder(SCRIPT.session()).build();
  private static final BucketedTable<User> users =
      pan.table(TABLE, User.class).buckets("bucket", 8).open();

  @AfterEach
  void empty() {
    SCRIPT.heal();
    users.query("active").orKey("banned").orKey("trial").deleteAll();
  }

  @Test
  void puttingAndDeleting() {
    users.putAll(
        List.of(
            new User("active", 999, "Cy"),
            new User("active", 1000, "Di"),
            new User("trial", 1, "Ed")));

    users.put(new User("active", 7, "Ann"));
    users.delete("active", 7);
    users.query("active").gte("id", 1000).deleteAll();
    users.query("trial").deleteAll();

    assertThat(users.query("active").orKey("trial").stream().map(User::id)).containsExactly(999);
  }

  @Test
  void resumingAPutAll() {
    // A putAll has at most 8,192 rows in flight, so the first are done when the last are sent.
    List<User> rows = IntStream.range(0, 9000).mapToObj(id -> new User("active", id, "")).toList();
    AtomicBoolean failed = new AtomicBoolean();
    AtomicInteger writesOfFirstRow = new AtomicInteger();
    SCRIPT.reply(
        sent -> {
          int id = sent.first().getInt("id");
          writesOfFirstRow.addAndGet(id == 0 ? 1 : 0);
          return id >= 8192 && !failed.getAndSet(true)
              ? CompletableFuture.failedFuture(new InvalidQueryException(null, "refused"))
              : sent.execute();
        });

    try {
      users.putAll(rows);
    } catch (PutAllException e) {
      users.putAll(rows.subList((int) e.written(), rows.size()));
    }

    SCRIPT.heal();
    assertThat(failed).isTrue();
    assertThat(writesOfFirstRow).hasValue(1);
    assertThat(users.query("active").stream()).isEqualTo(rows);
  }

  @Test
  void options() {
    users.put(new User("trial", 7, "Ann"));

    CallOptions forAWeek = CallOptions.none().withTtl(Duration.ofDays(7)).withNullsUnset(true);
    users.with(forAWeek).put(new User("trial", 7, null));

    assertThat(users.get("trial", 7)).map(User::name).contains("Ann");
    users.with(forAWeek).put(new User("trial", 7, "Bo"));
    String cql = "SELECT ttl(name) FROM " + TABLE + " WHERE status = 'trial' ALLOW FILTERING";
    assertThat(SESSION.execute(cql).one().getInt(0)).isBetween(604_000, 604_800);
  }

  @Test
  void aLoggedBatch() {
    users.put(new User("active", 7, "Ann"));

    pan.batch().delete(users, "active", 7).put(users, new User("banned", 7, "Ann")).run();

    assertThat(users.query("active").orKey("banned").stream())
        .containsExactly(new User("banned", 7, "Ann"));
  }
}
