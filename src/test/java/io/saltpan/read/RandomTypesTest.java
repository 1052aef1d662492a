package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Seeds.pick;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import com.datastax.oss.driver.api.core.type.DataType;
import io.saltpan.BucketedTable;
import io.saltpan.InvalidCursorException;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.Db;
import io.saltpan.testing.Paging;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random queries on tables of random types, against the twin. There the key is a last clustering
 * column, so that the server also gives the order of several keys.
 */
class RandomTypesTest {
  private static final List<String> TYPES =
      List.of(
          "ascii",
          "text",
          "blob",
          "boolean",
          "tinyint",
          "smallint",
          "int",
          "bigint",
          "varint",
          "decimal",
          "float",
          "double",
          "date",
          "time",
          "timestamp",
          "uuid",
          "timeuuid",
          "inet",
          "tuple<boolean, decimal>",
          "tuple<tuple<boolean, text>, frozen<set<boolean>>>",
          "frozen<point>",
          "frozen<list<inet>>",
          "frozen<list<varint>>",
          "frozen<set<decimal>>",
          "frozen<set<timeuuid>>",
          "frozen<set<frozen<point>>>",
          "frozen<map<text, double>>",
          "frozen<list<frozen<set<tinyint>>>>",
          "frozen<set<frozen<map<boolean, tinyint>>>>",
          "frozen<map<boolean, frozen<set<text>>>>");
  private static final List<String> VECTORS =
      List.of(
          "vector<float, 2>",
          "vector<text, 2>",
          "vector<smallint, 2>",
          "frozen<list<vector<inet, 2>>>");
  private static final List<Integer> BUCKETS = List.of(1, 2, 7, 16, 64);
  private static final List<Integer> KEYS = List.of(-1, 0, 7);

  @AutoClose
  private static final CqlSession RAW_SESSION =
      Cassandra.shared()
          .sessionBuilder(
              o -> o.withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
          .addTypeCodecs(new Raw.Codec())
          .build();

  private enum Spread {
    ALL_COLUMNS,
    FIRST_COLUMN,
    ONE_BUCKET
  }

  record Design(int trial, List<String> types, int buckets, Spread spread) {}

  /** A row is known by its id, since one clustering key may come back in either spelling. */
  private record Item(int key, List<Raw> clustering, int id) {
    static Item known(int id) {
      return new Item(0, List.of(), id);
    }
  }

  @BeforeAll
  static void createType() {
    SESSION.execute("CREATE TYPE " + Db.KEYSPACE + ".point (x boolean, y float, z varint)");
  }

  /** Deals out all the types, so that each is in some table whatever the seed. */
  static Stream<Design> designs() {
    Random random = new Random(Seeds.FIRST);
    List<String> deck = new ArrayList<>(TYPES);
    if (!Cassandra.shared().version().startsWith("4.")) {
      deck.addAll(VECTORS);
    }
    Collections.shuffle(deck, random);
    List<Design> designs = new ArrayList<>();
    for (int i = 0, dealt = 0; dealt < deck.size(); i++) {
      int end = Math.min(deck.size(), dealt + List.of(2, 3, 1, 4, 2, 2).get(i % 6));
      Spread spread = i % 4 < 2 ? Spread.ALL_COLUMNS : Spread.values()[i % 4 - 1];
      designs.add(new Design(i, deck.subList(dealt, end), BUCKETS.get(i % 5), spread));
      dealt = end;
    }
    return designs.stream();
  }

  @ParameterizedTest
  @MethodSource("designs")
  void everyReadGivesTheTwinsRows(Design design) {
    try (Saltpan pan = Saltpan.builder(RAW_SESSION).build()) {
      Seeds.run(design.trial(), random -> new Trial(pan, design, random).run());
    }
  }

  /** A query, and its conditions for the twin. */
  private record Asked(Query<Item> query, String where, List<Raw> values, List<Integer> keys) {}

  private static final class Trial {
    private final Random random;
    private final int columns;
    private final List<Boolean> descending = new ArrayList<>();
    private final List<List<Raw>> pools = new ArrayList<>();
    private final String twin;
    private final BucketedTable<Item> table;
    private final List<Item> written = new ArrayList<>();

    Trial(Saltpan pan, Design design, Random random) {
      this.random = random;
      columns = design.types().size();
      design.types().forEach(type -> descending.add(random.nextBoolean()));
      String types =
          each(i -> "c" + i + " " + design.types().get(i)) + ", k int, id int, bucket int";
      String order = each(i -> "c" + i + (descending.get(i) ? " DESC" : " ASC"));
      twin = Twin.table(types, "bucket", order + ", k ASC");
      TableBuilder<Item> builder =
          pan.table(
                  Twin.table(types, "k, bucket", order),
                  row -> Item.known(row.getInt("id")),
                  Trial::bind)
              .oneRowPerInstant();
      int n = design.buckets();
      table =
          switch (design.spread()) {
            case ALL_COLUMNS -> builder.buckets("bucket", n).open();
            case FIRST_COLUMN -> builder.buckets("bucket", n).spreadBy("c0").open();
            case ONE_BUCKET ->
                builder.buckets("bucket", 0, n - 1, "skewed", values -> n / 2).open();
          };
      RandomValues values = new RandomValues(random);
      for (var column :
          SESSION.prepare("SELECT " + names() + " FROM " + twin).getResultSetDefinitions()) {
        DataType type = column.getType();
        int size = pools.size() == columns - 1 ? 60 : pick(random, List.of(3, 6, 12));
        pools.add(Stream.generate(() -> values.next(type)).limit(size).toList());
      }
    }

    private static void bind(Item item, BoundStatementBuilder bound) {
      bound = bound.setInt("k", item.key()).setInt("id", item.id());
      for (int i = 0; i < item.clustering().size(); i++) {
        bound = bound.setBytesUnsafe("c" + i, item.clustering().get(i).bytes());
      }
    }

    void run() {
      write(150);
      checkWholeKeys();
      for (int i = 0; i < 5; i++) {
        check(ask());
        checkGetAndDelete(pick(random, written));
      }
      Asked range = ask();
      range.query().deleteAll();
      var doomed = select(range, false).stream().map(item -> written.get(item.id()));
      Twin.executeInOrder(doomed.map(this::deletion).toList());
      checkWholeKeys();
    }

    /** Some rows go singly, so that two spellings of a key meet only at the server. */
    private void write(int count) {
      for (int id = 0; id < count; id++) {
        written.add(
            new Item(pick(random, KEYS), pools.stream().map(p -> pick(random, p)).toList(), id));
      }
      var insert =
          SESSION.prepare(
              "INSERT INTO %s (bucket, k, id, %s) VALUES (0, ?, ?, %s)"
                  .formatted(twin, names(), each(i -> "?")));
      List<BoundStatement> inserts = new ArrayList<>();
      for (Item item : written) {
        BoundStatementBuilder bound = insert.boundStatementBuilder();
        bind(item, bound);
        inserts.add(bound.build());
      }
      Twin.executeInOrder(inserts);
      table.putAll(written.subList(0, count / 2));
      written.subList(count / 2, count).forEach(table::put);
    }

    private void checkWholeKeys() {
      Query<Item> all = table.query(7).orKey(-1).orKey(0);
      Paging.assertPages(all, 1000, select(new Asked(all, "", List.of(), KEYS), false));
    }

    private void check(Asked asked) {
      boolean reversed = random.nextBoolean();
      Query<Item> query = reversed ? asked.query().reversed() : asked.query();
      List<Item> expected = select(asked, reversed);
      Paging.assertReads(query, 1 + expected.size() / pick(random, List.of(1, 2, 4, 12)), expected);
      query
          .first(1 + expected.size() / 2)
          .nextCursor()
          .ifPresent(c -> checkForgeries(query, c, expected));
    }

    /** A forged cursor that is accepted is some position, so it leaves a tail of the rows. */
    private void checkForgeries(Query<Item> query, String cursor, List<Item> expected) {
      for (int i = 0; i < 15; i++) {
        String forged = Forgery.forge(cursor, random);
        List<Item> rest;
        try {
          rest = query.after(forged).first(1000).items();
        } catch (InvalidCursorException refused) {
          continue;
        }
        assertThat(expected).as(forged).endsWith(rest.toArray(Item[]::new));
      }
    }

    private void checkGetAndDelete(Item item) {
      Object[] primaryKey =
          Stream.concat(Stream.of(item.key()), item.clustering().stream()).toArray();
      String where =
          IntStream.range(0, columns).mapToObj(i -> " AND c" + i + " = ?").collect(joining());
      List<Item> expected =
          select(new Asked(null, where, item.clustering(), List.of(item.key())), false);
      assertThat(table.get(primaryKey).stream().toList()).isEqualTo(expected);
      table.delete(primaryKey);
      SESSION.execute(deletion(item));
    }

    /** Fixes some leading columns at the values of a row, and perhaps bounds the next. */
    private Asked ask() {
      Item near = pick(random, written);
      Query<Item> query = table.query(near.key());
      List<Integer> keys = new ArrayList<>(List.of(near.key()));
      while (random.nextBoolean()) {
        keys.add(pick(random, KEYS));
        query = query.orKey(keys.get(keys.size() - 1));
      }
      StringBuilder where = new StringBuilder();
      List<Raw> values = new ArrayList<>();
      int fixed = 0;
      for (; fixed < columns && random.nextInt(3) == 0; fixed++) {
        query = query.eq("c" + fixed, near.clustering().get(fixed));
        where.append(" AND c").append(fixed).append(" = ?");
        values.add(near.clustering().get(fixed));
      }
      for (String side : List.of(">", "<")) {
        if (fixed < columns && random.nextInt(5) < 2) {
          String column = "c" + fixed;
          Raw value = pick(random, pools.get(fixed));
          String operator = side + (random.nextBoolean() ? "=" : "");
          query =
              switch (operator) {
                case ">" -> query.gt(column, value);
                case ">=" -> query.gte(column, value);
                case "<" -> query.lt(column, value);
                default -> query.lte(column, value);
              };
          where.append(" AND %s %s ?".formatted(column, operator));
          values.add(value);
        }
      }
      return new Asked(query, where.toString(), values, keys);
    }

    private List<Item> select(Asked asked, boolean reversed) {
      String order = " ORDER BY c0 " + (descending.get(0) == reversed ? "ASC" : "DESC");
      String cql = "SELECT k, id FROM " + twin + " WHERE bucket = 0" + asked.where() + order;
      return SESSION.execute(bound(cql, asked.values())).all().stream()
          .filter(row -> asked.keys().contains(row.getInt("k")))
          .map(row -> Item.known(row.getInt("id")))
          .toList();
    }

    private BoundStatement deletion(Item item) {
      String where = each(i -> "c" + i + " = ?").replace(",", " AND");
      return bound(
              "DELETE FROM " + twin + " WHERE bucket = 0 AND " + where + " AND k = ?",
              item.clustering())
          .setInt("k", item.key());
    }

    private static BoundStatement bound(String cql, List<Raw> values) {
      BoundStatement bound = SESSION.prepare(cql).bind();
      for (int i = 0; i < values.size(); i++) {
        bound = bound.setBytesUnsafe(i, values.get(i).bytes());
      }
      return bound;
    }

    private String names() {
      return each(i -> "c" + i);
    }

    private String each(IntFunction<String> column) {
      return IntStream.range(0, columns).mapToObj(column).collect(joining(", "));
    }
  }
}
