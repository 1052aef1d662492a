package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Rows land where docs/formats.md says that another client will find them. */
class PlacementTest {
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SESSION).build();

  record Item(int id) {}

  record Log(String severity, Instant at, UUID id) {}

  @Test
  void aHashOfTheSmallestIntegerGivesABucketInRange() {
    String name = Twin.table("bucket int, id int", "bucket", "id ASC");
    BucketedTable<Item> items = PAN.table(name, Item.class).buckets("bucket", 10).open();
    Item item = new Item(-1693767996);

    items.put(item);

    assertThat(SESSION.execute("SELECT bucket FROM " + name).one().getInt(0)).isEqualTo(8);
    assertThat(items.get(item.id())).contains(item);
    assertThat(items.query().stream()).containsExactly(item);
  }

  @Test
  void byDefaultAllClusteringColumnsAreHashedInTheirOrder() {
    String name =
        Twin.table(
            "severity text, day text, bucket int, at timestamp, id uuid",
            "severity, day, bucket",
            "at DESC, id DESC");
    Instant at = Instant.parse("2026-12-30T00:00:00Z");

    try (Saltpan pan = Saltpan.builder(SESSION).clock(Clock.fixed(at, ZoneOffset.UTC)).build()) {
      pan.table(name, Log.class)
          .buckets("bucket", 1000)
          .timeBuckets("day", "at", Duration.ofDays(1))
          .open()
          .put(new Log("ERROR", at, UUID.fromString("123e4567-e89b-42d3-a456-426614174000")));
    }

    Row row = SESSION.execute("SELECT day, bucket FROM " + name).one();
    assertThat(row.getString("day")).isEqualTo("2026-12-30");
    assertThat(row.getInt("bucket")).isEqualTo(0xf12ac0e7L % 1000);
  }
}
