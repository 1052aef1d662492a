package io.saltpan;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.saltpan.testing.Db;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** Failures that have an exception class of their own inside Saltpan reach users as public ones. */
class PublicExceptionsTest {
  record Event(String topic, Instant at, int id) {}

  record Member(String club, int id) {}

  @Test
  void aReadThatSearchesTooFarFailsWithAPublicClassHoweverItIsCalled() {
    String name =
        Db.table(
            "(topic text, day text, at timestamp, id int, PRIMARY KEY ((topic, day), at, id))");
    try (Saltpan pan = Saltpan.builder(SESSION).maxEmptyPartitions(5).build()) {
      Query<Event> all =
          pan.table(name, Event.class)
              .timeBuckets("day", "at", Duration.ofDays(1))
              .open()
              .query("none")
              .gte("at", Instant.EPOCH);

      assertPublic(
          catchThrowable(() -> all.first(1)), SearchLimitException.class, "empty partitions");
      assertPublic(catchThrowable(all::count), SearchLimitException.class, "empty partitions");
      assertPublic(
          catchThrowable(() -> all.stream().forEach(row -> {})),
          SearchLimitException.class,
          "empty partitions");
      assertPublic(
          catchThrowable(all.firstAsync(1).toCompletableFuture()::join).getCause(),
          SearchLimitException.class,
          "empty partitions");
    }
  }

  @Test
  void aRefusedCopyOrResizeFailsWithAPublicClass() {
    String source = Db.table("(club text, id int, PRIMARY KEY (club, id))");
    String name = Db.table("(club text, bucket int, id int, PRIMARY KEY ((club, bucket), id))");
    SESSION.execute("INSERT INTO " + source + " (club, id) VALUES ('c', 1)");
    SESSION.execute("INSERT INTO " + name + " (club, bucket, id) VALUES ('c', 0, 1)");
    try (Saltpan pan =
        Saltpan.builder(SESSION)
            .layoutLease(Duration.ofMillis(500))
            .maxClockSkew(Duration.ofMillis(10))
            .build()) {
      BucketedTable<Member> members = pan.table(name, Member.class).buckets("bucket", 1).open();

      assertPublic(
          catchThrowable(members.copyFrom(source)::run), SaltpanException.class, "assumeNoTtls()");
      assertPublic(
          catchThrowable(members.resize(4).allKeys().noOtherClients()::run),
          SaltpanException.class,
          "assumeNoTtls()");
    }
  }

  private static void assertPublic(Throwable error, Class<?> type, String words) {
    assertThat(error).isExactlyInstanceOf(type).hasMessageContaining(words);
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      assertThat(cause.getClass().getName()).doesNotStartWith("io.saltpan.internal");
    }
  }
}
