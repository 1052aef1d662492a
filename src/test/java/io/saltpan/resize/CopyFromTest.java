package io.saltpan.resize;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.items;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.schema.TableName;
import io.saltpan.testing.Db;
import io.saltpan.testing.Resizing.Crash;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CopyFromTest {
  private static final String UNBUCKETED =
      "(shelf text, id int, name text, size int, PRIMARY KEY (shelf, id))";

  record Event(String level, Instant at, int id, List<String> names) {}

  private final Saltpan pan = Saltpan.builder(SESSION).build();

  @AfterEach
  void close() {
    pan.close();
  }

  @Test
  void rowsKeepTheirWriteTimesAndLoseToLiveWrites() {
    String old = Db.table(UNBUCKETED);
    BucketedTable<Item> source = pan.table(old, Item.class).open();
    source.putAll(items("hot", 2000));
    source.with(CallOptions.none().withTtl(Duration.ofMinutes(15))).putAll(items("cold", 3));
    source.put(new Item("blank", 1, null, null));
    source.put(new Item("blank", 2, null, null));
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = pan.table(name, Item.class).buckets("bucket", 8).open();
    table.put(new Item("hot", 0, null, -1));
    table.delete("hot", 1);
    table.delete("blank", 2);

    assertThatThrownBy(table.copyFrom(old)::run).hasMessageContainingAll(old, "assumeNoTtls()");
    table.copyFrom(old).assumeNoTtls().run();

    List<Item> expected = new ArrayList<>(items("hot", 2000).subList(2, 2000));
    expected.add(0, new Item("hot", 0, null, -1));
    assertThat(table.query("hot").stream()).isEqualTo(expected);
    assertThat(table.query("blank").stream()).containsExactly(new Item("blank", 1, null, null));
    String cold =
        "SELECT WRITETIME(name), TTL(name) FROM %s WHERE shelf = 'cold' AND id = 2 ALLOW FILTERING";
    Row copy = SESSION.execute(cold.formatted(name)).one();
    Row original = SESSION.execute(cold.formatted(old)).one();
    assertThat(copy.getLong(0)).isEqualTo(original.getLong(0));
    assertThat(copy.getInt(1)).isCloseTo(original.getInt(1), within(3));
  }

  @Test
  void itGoesOnFromItsCheckpoint() {
    String old = Db.table(UNBUCKETED);
    BucketedTable<Item> source = pan.table(old, Item.class).open();
    IntStream.range(0, 30).forEach(key -> source.putAll(items("s" + key, 100)));
    BucketedTable<Item> table = pan.table(Db.table(ITEMS), Item.class).buckets("bucket", 4).open();
    Job copy = table.copyFrom(old);
    assertThatThrownBy(
            copy.rowsPerSecond(1500).onProgress(crashWhen(progress -> progress.rows() > 2500))::run)
        .isInstanceOf(Crash.class);

    List<Job.Progress> reports = new ArrayList<>();
    copy.onProgress(reports::add).run();

    assertThat(reports.get(0).rows()).isPositive();
    IntStream.range(0, 30)
        .forEach(
            key -> assertThat(table.query("s" + key).stream()).isEqualTo(items("s" + key, 100)));
  }

  @Test
  void itStartsOverIfTheTableWasTruncatedSince() {
    String old = Db.table(UNBUCKETED);
    pan.table(old, Item.class).open().putAll(items("hot", 3000));
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = pan.table(name, Item.class).buckets("bucket", 4).open();
    Job copy = table.copyFrom(old);
    assertThatThrownBy(
            copy.rowsPerSecond(1000).onProgress(crashWhen(progress -> progress.rows() > 2000))::run)
        .isInstanceOf(Crash.class);
    SESSION.execute("TRUNCATE " + name);
    table.put(items("hot", 1).get(0));

    copy.run();

    assertThat(table.query("hot").stream()).isEqualTo(items("hot", 3000));
  }

  @Test
  void aChangedOrFinishedCopyRemovesItsStaleNotes() {
    String old = Db.table(UNBUCKETED);
    pan.table(old, Item.class).open().putAll(items("hot", 300));
    String name = Db.table(ITEMS);
    Job copy = pan.table(name, Item.class).buckets("bucket", 4).open().copyFrom(old);
    assertThatThrownBy(
            copy.rowsPerSecond(100).onProgress(crashWhen(progress -> progress.rows() > 100))::run)
        .isInstanceOf(Crash.class);
    assertThat(notes(name, "copy:")).as("the checkpoint").hasSize(1);

    SESSION.execute("ALTER TABLE " + old + " DROP size");
    assertThatThrownBy(copy.onProgress(crashWhen(progress -> true))::run).isInstanceOf(Crash.class);
    assertThat(notes(name, "copy:")).as("the checkpoint for the old columns").isEmpty();

    assertThatThrownBy(
            copy.rowsPerSecond(100).onProgress(crashWhen(progress -> progress.rows() > 100))::run)
        .isInstanceOf(Crash.class);
    assertThat(notes(name, "copy:")).as("the checkpoint for the new columns").hasSize(1);
    assertThat(notes(name, "copied:")).as("the row that shows a truncation").hasSize(1);

    copy.run();
    assertThat(notes(name, "copy:")).isEmpty();
    assertThat(notes(name, "copied:")).isEmpty();
  }

  private static List<String> notes(String table, String prefix) {
    LayoutTable stored = new LayoutTable(SESSION, TableName.parse(table, Optional.empty()));
    return stored.read(ConsistencyLevel.ALL).keySet().stream()
        .filter(name -> name.startsWith(prefix))
        .toList();
  }

  @Test
  void aTableWithOnlyPeriodsGainsASaltAndItsListIsFrozen() {
    assumeTrue(!Cassandra.shared().version().startsWith("4."), "4.1 shows no write time of a list");
    String columns = "(level text, day text, at timestamp, id int, ";
    String old = Db.table(columns + "names list<text>, PRIMARY KEY ((level, day), at, id))");
    String name =
        Db.table(
            columns
                + "bucket int, names frozen<list<text>>, PRIMARY KEY ((level, day, bucket), at, id))");
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    List<Event> events =
        IntStream.range(0, 50)
            .mapToObj(i -> new Event("E", now.minusSeconds(3600L * (50 - i)), i, List.of("a", "a")))
            .toList();
    pan.table(old, Event.class).timeBuckets("day", "at", Duration.ofDays(1)).open().putAll(events);
    BucketedTable<Event> table =
        pan.table(name, Event.class)
            .buckets("bucket", 4)
            .timeBuckets("day", "at", Duration.ofHours(6))
            .open();

    table.copyFrom(old).run();
    table.copyFrom(old).run();

    assertThat(table.query("E").last(Duration.ofDays(3)).stream()).isEqualTo(events);
  }

  @Test
  void aSourceThatDoesNotFitIsRefused() {
    BucketedTable<Item> table = pan.table(Db.table(ITEMS), Item.class).buckets("bucket", 4).open();
    Map.of(
            "(shelf text, id int, colour text, PRIMARY KEY (shelf, id))",
                "colour (text) would be lost",
            "(shelf text, id bigint, PRIMARY KEY (shelf, id))",
                "id (int) is not in the source's primary key",
            "(shelf text, id int, size int, PRIMARY KEY (shelf, id, size))",
                "size (int) is not in this table's primary key")
        .forEach(
            (definition, reason) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(table.copyFrom(Db.table(definition))::run)
                    .withMessageContaining(reason));
    assertThatIllegalArgumentException()
        .isThrownBy(table.copyFrom("missing")::run)
        .withMessageContaining("no such table");
  }
}
