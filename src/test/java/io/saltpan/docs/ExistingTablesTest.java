package io.saltpan.docs;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.mapper.annotations.ClusteringColumn;
import com.datastax.oss.driver.api.mapper.annotations.Dao;
import com.datastax.oss.driver.api.mapper.annotations.DaoFactory;
import com.datastax.oss.driver.api.mapper.annotations.Entity;
import com.datastax.oss.driver.api.mapper.annotations.GetEntity;
import com.datastax.oss.driver.api.mapper.annotations.Mapper;
import com.datastax.oss.driver.api.mapper.annotations.PartitionKey;
import com.datastax.oss.driver.api.mapper.annotations.SetEntity;
import com.datastax.oss.driver.api.mapper.entity.saving.NullSavingStrategy;
import io.saltpan.BucketedTable;
import io.saltpan.Periods;
import io.saltpan.Saltpan;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The examples of docs/existing-tables.md. */
class ExistingTablesTest {
  record Order(String shop, int id) {}

  record Visit(String page, Instant at, int id) {}

  record Message(int channel, long id) {}

  private static final Instant NOW = Instant.parse("2026-05-31T22:30:00Z");

  @AutoClose
  private static final Saltpan pan =
      Saltpan.builder(SESSION).clock(Clock.fixed(NOW, ZoneOffset.UTC)).build();

  @Test
  void ownFunction() {
    String table = Twin.table("shop text, bucket smallint, id int", "shop, bucket", "id ASC");
    SESSION.execute("INSERT INTO " + table + " (shop, bucket, id) VALUES ('s', 10, 19)");

    BucketedTable<Order> orders =
        pan.table(table, Order.class)
            .buckets("bucket", 1, 10, "id mod 10", v -> 1 + Math.floorMod((int) v.get(0), 10))
            .spreadBy("id")
            .open();

    assertThat(orders.get("s", 19)).contains(new Order("s", 19));
  }

  @Test
  void randomSalt() {
    String table = Twin.table("shop text, bucket int, id int", "shop, bucket", "id ASC");
    SESSION.execute("INSERT INTO " + table + " (shop, bucket, id) VALUES ('s', 13, 1)");

    BucketedTable<Order> orders =
        pan.table(table, Order.class).randomBuckets("bucket", 0, 15).open();

    assertThat(orders.get("s", 1)).contains(new Order("s", 1));
  }

  @Test
  void monthsInAZone() {
    String table =
        Twin.table("page text, month int, at timestamp, id int", "page, month", "at DESC, id ASC");
    SESSION.execute(
        "INSERT INTO " + table + " (page, month, at, id) VALUES ('/', 202606, ?, 1)", NOW);

    Periods months = Periods.months().in(ZoneId.of("Europe/Paris")).formatted("yyyyMM");
    BucketedTable<Visit> visits =
        pan.table(table, Visit.class).timeBuckets("month", "at", months).open();

    assertThat(visits.query("/").last(Duration.ofDays(90)).stream())
        .containsExactly(new Visit("/", NOW, 1));
  }

  @Test
  void snowflakeIds() {
    String table = Twin.table("channel int, bucket int, id bigint", "channel, bucket", "id DESC");
    long elevenDays = Duration.ofDays(11).toMillis() << 22;
    SESSION.execute("INSERT INTO " + table + " (channel, bucket, id) VALUES (1, 1, ?)", elevenDays);

    Instant epoch = Instant.parse("2026-01-01T00:00:00Z");
    Periods tenDays =
        Periods.every(Duration.ofDays(10))
            .from(epoch)
            .timedBy(Long.class, id -> epoch.plusMillis(id >> 22));
    BucketedTable<Message> messages =
        pan.table(table, Message.class).timeBuckets("bucket", "id", tenDays).earliest(epoch).open();

    assertThat(messages.query(1).stream()).containsExactly(new Message(1, elevenDays));
  }

  /** An entity as the table's earlier code has it, bucket and all. */
  @Entity
  public static class Product {
    @PartitionKey(0)
    private String category;

    @PartitionKey(1)
    private int bucket;

    @ClusteringColumn private int id;
    private String name;

    public String getCategory() {
      return category;
    }

    public void setCategory(String category) {
      this.category = category;
    }

    public int getBucket() {
      return bucket;
    }

    public void setBucket(int bucket) {
      this.bucket = bucket;
    }

    public int getId() {
      return id;
    }

    public void setId(int id) {
      this.id = id;
    }

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }
  }

  @Dao
  public interface ProductDao {
    @GetEntity
    Product read(Row row);

    @SetEntity(nullSavingStrategy = NullSavingStrategy.SET_TO_NULL)
    void write(Product product, BoundStatementBuilder statement);
  }

  @Mapper
  public interface ShopMapper {
    @DaoFactory
    ProductDao products();
  }

  @Test
  void theDriversObjectMapper() {
    String table =
        Twin.table("category text, bucket int, id int, name text", "category, bucket", "id ASC");
    ProductDao dao =
        new ExistingTablesTest_ShopMapperBuilder(SESSION)
            .withSchemaValidationEnabled(false)
            .build()
            .products();

    BucketedTable<Product> products =
        pan.table(table, dao::read, dao::write).buckets("bucket", 10).open();

    products.putAll(IntStream.range(0, 20).mapToObj(id -> product(id, "p" + id)).toList());
    products.put(product(1, null));
    assertThat(products.query("tea").first(3).items())
        .extracting(Product::getName)
        .containsExactly("p0", null, "p2");
    // The bucket that docs/formats.md gives for the int 1.
    assertThat(products.get("tea", 1)).map(Product::getBucket).contains(9);
  }

  private static Product product(int id, String name) {
    Product product = new Product();
    product.setCategory("tea");
    product.setId(id);
    product.setName(name);
    return product;
  }
}
