package io.saltpan.open;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.type.codec.ExtraTypeCodecs;
import com.datastax.oss.driver.api.core.type.codec.TypeCodecs;
import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.Db;
import io.saltpan.testing.Twin;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Codecs, reader and writer functions, and what a mapping does with awkward values. */
class MappingTest {
  enum Level {
    WARN,
    ERROR
  }

  record Alert(Level level, ZonedDateTime at, int id, Optional<String> note) {}

  record Item(String k, int id, Integer size, ByteBuffer data) {}

  record Sized(int size) {}

  record Positive(int id) {
    Positive {
      if (id <= 0) {
        throw new ArithmeticException();
      }
    }
  }

  private static final String NAME =
      Twin.table("k text, bucket int, id int, size int, data blob", "k, bucket", "id ASC");
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SESSION).build();
  private static final BucketedTable<Item> ITEMS =
      PAN.table(NAME, Item.class).buckets("bucket", 4).open();

  private final String key = freshKey();

  @Test
  void codecsOfTheSessionServeRowsKeysAndBounds() {
    String name =
        Twin.table(
            "level text, day text, bucket int, at timestamp, id int, note text",
            "level, day, bucket",
            "at DESC, id ASC");
    ZonedDateTime now = ZonedDateTime.now(ZoneOffset.UTC).truncatedTo(ChronoUnit.SECONDS);
    try (CqlSession session =
            Cassandra.shared()
                .sessionBuilder(
                    o ->
                        o.withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
                .withKeyspace(Db.KEYSPACE)
                .addTypeCodecs(
                    ExtraTypeCodecs.enumNamesOf(Level.class),
                    ExtraTypeCodecs.ZONED_TIMESTAMP_UTC,
                    ExtraTypeCodecs.optionalOf(TypeCodecs.TEXT))
                .build();
        Saltpan pan = Saltpan.builder(session).build()) {
      BucketedTable<Alert> alerts =
          pan.table(name.substring(name.indexOf('.') + 1), Alert.class)
              .buckets("bucket", 4)
              .timeBuckets("day", "at", Duration.ofDays(1))
              .open();
      List<Alert> rows =
          List.of(
              new Alert(Level.ERROR, now, 1, Optional.of("n")),
              new Alert(Level.WARN, now.minusDays(1), 2, Optional.empty()));
      alerts.putAll(rows);

      assertThat(
              alerts
                  .query(Level.WARN)
                  .orKey(Level.ERROR)
                  .gte("at", now.minusDays(2))
                  .first(9)
                  .items())
          .isEqualTo(rows);
      assertThat(alerts.get("WARN", now.minusDays(1).toInstant(), 2)).contains(rows.get(1));
    }
  }

  @Test
  void aColumnThatTheWriterLeavesUnsetIsLeftAsItIs() {
    BucketedTable<Integer> sizes =
        PAN.<Integer>table(
                NAME,
                row -> row.getInt("size"),
                (size, bound) ->
                    bound = bound.setString("k", key).setInt("id", 1).setInt("size", size))
            .buckets("bucket", 4)
            .open();
    ITEMS.put(new Item(key, 1, 5, bytes(9)));

    sizes.putAll(List.of(7, 6));

    assertThat(sizes.get(key, 1)).contains(6);
    assertThat(ITEMS.get(key, 1)).contains(new Item(key, 1, 6, bytes(9)));
  }

  @Test
  void aWriterMustSetTheWholePrimaryKey() {
    BucketedTable<String> keys =
        PAN.<String>table(
                NAME, row -> row.getString("k"), (k, bound) -> bound = bound.setString("k", k))
            .buckets("bucket", 4)
            .open();

    assertRefused(NAME, () -> keys.put(key), "id is null");
  }

  @Test
  void aCallerMayReuseABufferOnceItsRowIsTaken() {
    ByteBuffer buffer = ByteBuffer.allocate(1);

    ITEMS.putAll(
        () ->
            IntStream.range(0, 3)
                .mapToObj(id -> new Item(key, id, 0, buffer.put(0, (byte) id)))
                .iterator());

    assertThat(ITEMS.query(key).stream().map(Item::data))
        .containsExactly(bytes(0), bytes(1), bytes(2));
  }

  @Test
  void aNullNeverBecomesZero() {
    ITEMS.put(new Item(key, 1, null, null));

    assertThatThrownBy(() -> PAN.table(NAME, Sized.class).buckets("bucket", 4).open().get(key, 1))
        .isInstanceOf(SaltpanException.class)
        .hasMessageContainingAll(NAME, "size into Sized", "Use the boxed type");
  }

  @Test
  void whatARecordsConstructorThrowsReachesTheCaller() {
    ITEMS.put(new Item(key, 0, null, null));
    Query<Positive> query = PAN.table(NAME, Positive.class).buckets("bucket", 4).open().query(key);

    assertThatThrownBy(() -> query.first(1)).isInstanceOf(ArithmeticException.class);
    assertThatThrownBy(query.firstAsync(1).toCompletableFuture()::join)
        .hasCauseInstanceOf(ArithmeticException.class);
  }

  @Test
  void aTableThatWasDroppedAndMadeAnewHasItsNewTypes() {
    record Before(String k, int v) {}
    record After(String k, String v) {}
    String name = Db.table("(k text PRIMARY KEY, v int)");
    PAN.table(name, Before.class).open().put(new Before(key, 1));
    SESSION.execute("DROP TABLE " + name);
    SESSION.execute("CREATE TABLE " + name + " (k text PRIMARY KEY, v text)");

    BucketedTable<After> table = PAN.table(name, After.class).open();
    table.put(new After(key, "one"));

    assertThat(table.get(key)).contains(new After(key, "one"));
  }

  private static ByteBuffer bytes(int value) {
    return ByteBuffer.wrap(new byte[] {(byte) value});
  }
}
