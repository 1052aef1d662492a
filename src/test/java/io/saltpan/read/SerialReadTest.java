package io.saltpan.read;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_CONSISTENCY;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.Db;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The server refuses a serial read of several partitions, wherever its level came from. */
class SerialReadTest {
  private static final int BUCKETS = 8;
  private static final String TABLE =
      Db.table("(shelf text, bucket int, id int, PRIMARY KEY ((shelf, bucket), id))");
  private static final List<Item> ROWS =
      IntStream.range(0, 30).mapToObj(id -> new Item("a", id)).toList();

  record Item(String shelf, int id) {}

  private static BucketedTable<Item> open(Saltpan pan) {
    return pan.table(TABLE, Item.class).buckets("bucket", BUCKETS).open();
  }

  @BeforeAll
  static void fill() {
    try (Saltpan pan = Saltpan.builder(Db.SESSION).build()) {
      open(pan).putAll(ROWS);
    }
  }

  /** Checks the first page, and returns how many requests it took. */
  private static int read(CqlSession session, CallOptions options) {
    try (Saltpan pan = Saltpan.builder(session).build()) {
      Page<Item> page = open(pan).with(options).query("a").first(10);
      assertThat(page.items()).isEqualTo(ROWS.subList(0, 10));
      return page.cost().requests();
    }
  }

  private static CallOptions at(ConsistencyLevel level) {
    return CallOptions.none().withConsistency(level);
  }

  @Test
  void fromTheCallsOptions() {
    assertThat(read(Db.SESSION, at(ConsistencyLevel.SERIAL))).isGreaterThanOrEqualTo(BUCKETS);
    assertThat(read(Db.SESSION, at(ConsistencyLevel.LOCAL_SERIAL))).isGreaterThanOrEqualTo(BUCKETS);
  }

  @Test
  void fromTheDriversProfilesUnlessTheCallOverridesThem() {
    try (CqlSession session =
        Cassandra.shared()
            .sessionBuilder(
                options ->
                    options
                        .withString(REQUEST_CONSISTENCY, "LOCAL_SERIAL")
                        .startProfile("serial")
                        .withString(REQUEST_CONSISTENCY, "SERIAL")
                        .startProfile("plain")
                        .withString(REQUEST_CONSISTENCY, "ONE")
                        .endProfile())
            .build()) {
      CallOptions none = CallOptions.none();
      assertThat(read(session, none)).isGreaterThanOrEqualTo(BUCKETS);
      assertThat(read(session, none.withExecutionProfile("serial")))
          .isGreaterThanOrEqualTo(BUCKETS);
      assertThat(read(session, none.withExecutionProfile("plain"))).isLessThan(BUCKETS);
      assertThat(read(session, at(ConsistencyLevel.ONE))).isLessThan(BUCKETS);
    }
  }
}
