package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertReads;
import static io.saltpan.testing.Paging.assertReadsBothWays;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.data.UdtValue;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.TupleType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Db;
import io.saltpan.testing.Twin;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables with unusual keys, names and types, read and written as Java objects. */
class ShapesTest {
  private static final Instant NOW = Instant.parse("2026-06-15T12:00:00Z");

  @AutoClose
  private static final Saltpan PAN =
      Saltpan.builder(SESSION).clock(Clock.fixed(NOW, ZoneOffset.UTC)).build();

  record Event(Instant at, int id) {}

  @Test
  void theKeyMayHaveNoColumns() {
    String name =
        Twin.table("bucket int, day date, at timestamp, id int", "bucket, day", "at ASC, id ASC");
    BucketedTable<Event> events =
        PAN.table(name, Event.class)
            .buckets("bucket", 3)
            .timeBuckets("day", "at", Duration.ofDays(1))
            .open();
    List<Event> rows =
        IntStream.range(0, 12)
            .mapToObj(i -> new Event(NOW.minus(11 - i, ChronoUnit.HALF_DAYS), i))
            .toList();
    events.putAll(rows);

    assertReadsBothWays(events.query().last(Duration.ofDays(7)), 5, rows);
    assertThat(events.get(NOW, 11)).contains(rows.get(11));
    assertRefused(name, () -> events.query("x"), "the key is ()");
  }

  record User(String name, int age) {}

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTableMayHaveNoClusteringColumn(boolean salted) {
    String name =
        Twin.table(
            "name text, age int" + (salted ? ", bucket int" : ""),
            salted ? "name, bucket" : "name",
            "");
    TableBuilder<User> builder = PAN.table(name, User.class);
    BucketedTable<User> users = (salted ? builder.buckets("bucket", 4) : builder).open();
    List<User> rows = List.of(new User("ann", 1), new User("bob", 2), new User("cy", 3));
    users.putAll(rows);

    assertReadsBothWays(users.query("cy").orKey("ann").orKey("bob").orKey("nobody"), 1, rows);
    assertThat(users.get("bob")).contains(rows.get(1));
    users.delete("bob");
    users.query("cy").deleteAll();
    assertThat(users.query("ann").orKey("bob").orKey("cy").stream()).containsExactly(rows.get(0));
    if (salted) {
      users.put(new User("", 4));
      assertThat(users.get("")).contains(new User("", 4));
    } else {
      assertRefused(name, () -> users.put(new User("", 4)), "name is empty", "Give it a value");
    }
  }

  record Quoted(String userName, int order, int select, String twoWords) {}

  @Test
  void namesMayBeQuotedMixedCaseOrReserved() {
    String name = Db.KEYSPACE + ".\"OddNames\"";
    SESSION.execute(
        """
        CREATE TABLE %s ("UserName" text, "B""ucket 1" int, "order" int, "Select" int, "Two_Words" text,
          PRIMARY KEY (("B""ucket 1", "UserName"), "order", "Select"))
        WITH CLUSTERING ORDER BY ("order" DESC, "Select" ASC)"""
            .formatted(name));
    BucketedTable<Quoted> table =
        PAN.table(name, Quoted.class).buckets("\"B\"\"ucket 1\"", 3).spreadBy("Select").open();
    List<Quoted> rows =
        IntStream.range(0, 9).mapToObj(i -> new Quoted("a", -(i / 3), i, "'")).toList();
    table.putAll(rows);

    assertReadsBothWays(table.query("a"), 2, rows);
    assertReads(table.query("a").eq("ORDER", -1).gt("\"Select\"", 3), 1, rows.subList(4, 6));
    table.query("a").lt("order", 0).deleteAll();
    assertThat(table.query("a").stream()).isEqualTo(rows.subList(0, 3));
  }

  record Nested(
      Set<Integer> k,
      TupleValue pair,
      UdtValue place,
      List<Set<Integer>> groups,
      Set<String> tags,
      List<Integer> scores,
      Map<String, ByteBuffer> files,
      UdtValue home) {}

  @Test
  void compositeTypesWorkAsKeysAndAsValues() {
    SESSION.execute("CREATE TYPE " + Db.KEYSPACE + ".place (city text, zip int)");
    Twin<Nested> twin =
        Twin.create(
            Nested.class,
            """
            k frozen<set<int>>, pair tuple<int, text>, place frozen<place>, groups frozen<list<frozen<set<int>>>>,
            tags set<text>, scores list<int>, files map<text, blob>, home place""",
            "k",
            "bucket int",
            "pair DESC, place DESC, groups ASC");
    BucketedTable<Nested> table = twin.in(PAN).buckets("bucket", 7).open();
    TupleType pair = DataTypes.tupleOf(DataTypes.INT, DataTypes.TEXT);
    var place =
        (UserDefinedType)
            SESSION
                .prepare("SELECT home FROM " + twin.plain())
                .getResultSetDefinitions()
                .get(0)
                .getType();
    List<Nested> rows =
        IntStream.range(0, 24)
            .mapToObj(
                i ->
                    new Nested(
                        inOrder(2, 1),
                        pair.newValue(i % 2 - 1, i % 4 < 2 ? null : "x"),
                        place.newValue(i % 3 == 0 ? null : "Oslo", i % 3),
                        i < 12 ? List.of(inOrder(), inOrder(i, -1)) : List.of(),
                        Set.of("b", "a"),
                        List.of(i, i, 0),
                        Map.of("f", ByteBuffer.wrap(new byte[] {(byte) i})),
                        place.newValue("Bern", i)))
            .toList();
    table.putAll(rows);
    twin.insert(rows);

    assertReadsBothWays(table.query(inOrder(1, 2)), 5, twin.select("k = {1, 2}"));
    for (int i = 0; i < 12; i++) {
      Nested row = rows.get(i);
      assertThat(
              table.get(inOrder(1, 2), row.pair(), row.place(), List.of(inOrder(), inOrder(-1, i))))
          .contains(row);
    }
  }

  record Tagged(int k, Set<Integer> tags, int id) {}

  /** The server sorts a bound set for an ascending column only. */
  @ParameterizedTest
  @ValueSource(strings = {"ASC", "DESC"})
  void aSetInAnotherOrderIsTheSameKeyExactlyWhenItIsInTheTwin(String direction) {
    Twin<Tagged> twin =
        Twin.create(
            Tagged.class,
            "k int, tags frozen<set<int>>, id int",
            "k",
            "bucket int",
            "tags " + direction);
    BucketedTable<Tagged> table = twin.in(PAN).buckets("bucket", 7).open();
    List<Tagged> rows =
        IntStream.range(0, 8)
            .mapToObj(i -> new Tagged(0, i < 4 ? inOrder(i, 9) : inOrder(9, i - 4), i))
            .toList();
    rows.forEach(table::put);
    twin.insert(rows);

    assertReadsBothWays(table.query(0), 1, twin.select("k = 0"));
  }

  record Price(int k, BigDecimal price, String note) {}

  @Test
  void decimalsThatDifferOnlyInScaleAreOneRow() {
    String name =
        Twin.table("k int, bucket int, price decimal, note text", "k, bucket", "price ASC");
    BucketedTable<Price> prices = PAN.table(name, Price.class).buckets("bucket", 64).open();

    prices.put(new Price(0, new BigDecimal("10"), "z"));
    prices.putAll(
        List.of(
            new Price(0, new BigDecimal("10.0"), "y"), new Price(0, new BigDecimal("1E+1"), "x")));

    assertThat(prices.query(0).stream().map(Price::note)).containsExactly("x");
    assertThat(prices.get(0, new BigDecimal("10.000"))).map(Price::note).contains("x");
  }

  private static Set<Integer> inOrder(Integer... elements) {
    return new LinkedHashSet<>(List.of(elements));
  }
}
