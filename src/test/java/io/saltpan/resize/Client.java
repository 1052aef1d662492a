package io.saltpan.resize;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import com.google.common.util.concurrent.Uninterruptibles;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.ChildJvm;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Resizing.Item;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A service in a JVM of its own, on {@code ks.items}: a writer, or the runner of a resize. */
final class Client extends ChildJvm {
  static final int UNTOUCHED = 2000;
  private static final int OWN_ROWS = 60;

  /** Starts {@code write <number>} or {@code resize <buckets>}. */
  Client(String contactPoints, String role, int argument) throws IOException {
    super(Client.class, contactPoints, role, "" + argument);
  }

  static Saltpan pan(CqlSession session) {
    return Saltpan.builder(session)
        .layoutLease(Duration.ofSeconds(1))
        .maxClockSkew(Duration.ofMillis(200))
        .build();
  }

  static BucketedTable<Item> items(Saltpan pan) {
    return pan.table("ks.items", Item.class).buckets("bucket", 1).options(quorum()).open();
  }

  static BucketedTable<Item> twin(Saltpan pan) {
    return pan.table("ks.twin", Item.class).options(quorum()).open();
  }

  private static CallOptions quorum() {
    return CallOptions.none().withConsistency(LOCAL_QUORUM);
  }

  public static void main(String[] args) throws IOException {
    int argument = Integer.parseInt(args[1]);
    try (Saltpan pan = pan(Cassandra.shared().session())) {
      if (args[0].equals("write")) {
        Writer writer = new Writer(items(pan), twin(pan), argument);
        Thread work = new Thread(writer::run);
        work.setUncaughtExceptionHandler(
            (thread, error) -> {
              System.out.println(error);
              System.exit(1);
            });
        work.start();
        System.in.readAllBytes();
        writer.stopping = true;
        Uninterruptibles.joinUninterruptibly(work);
      } else {
        items(pan)
            .resize(argument)
            .forKey("hot")
            .rowsPerSecond(500)
            .onProgress(
                progress -> System.out.println(progress.rows() > 0 ? "copied" : progress.phase()))
            .run();
      }
    }
  }

  /** The only writer of some rows, which therefore knows what every page must show of them. */
  private static final class Writer {
    private final BucketedTable<Item> table;
    private final BucketedTable<Item> twin;
    private final Random random;
    private final int firstId;
    private final Map<Integer, Item> own = new TreeMap<>();
    volatile boolean stopping;

    Writer(BucketedTable<Item> table, BucketedTable<Item> twin, int number) {
      this.table = table;
      this.twin = twin;
      this.random = new Random(number);
      this.firstId = UNTOUCHED + number * OWN_ROWS;
    }

    void run() {
      while (!stopping) {
        for (int i = 0; i < 20; i++) {
          change();
        }
        checkPages();
        System.out.println("round");
      }
    }

    private void change() {
      int id = firstId + random.nextInt(OWN_ROWS);
      if (random.nextInt(4) == 0) {
        write(Duration.ZERO, target -> target.delete("hot", id));
        own.remove(id);
      } else {
        Item item = new Item("hot", id, random.nextBoolean() ? null : "name", random.nextInt());
        write(Duration.ofHours(random.nextInt(3)), target -> target.put(item));
        own.put(id, item);
      }
    }

    /** A write that fails is settled by making it anew. The twin gets the one that passed. */
    private void write(Duration ttl, Consumer<BucketedTable<Item>> change) {
      CallOptions passed =
          persist(
              () -> {
                Instant now = Instant.now().truncatedTo(ChronoUnit.MICROS);
                CallOptions options = CallOptions.none().withTtl(ttl).withTimestamp(now);
                change.accept(table.with(options));
                return options;
              });
      persist(
          () -> {
            change.accept(twin.with(passed));
            return passed;
          });
    }

    private void checkPages() {
      List<Item> rows = new ArrayList<>();
      var query = table.query("hot").gte("id", UNTOUCHED - 300);
      Page<Item> page = persist(() -> query.first(100));
      rows.addAll(page.items());
      while (page.nextCursor().isPresent()) {
        String cursor = page.nextCursor().get();
        page = persist(() -> query.after(cursor).first(100));
        rows.addAll(page.items());
      }
      assertThat(rows.subList(0, 300))
          .isEqualTo(Resizing.items("hot", UNTOUCHED).subList(UNTOUCHED - 300, UNTOUCHED));
      assertThat(rows.stream().map(Item::id)).isSorted().doesNotHaveDuplicates();
      assertThat(rows.stream().filter(row -> row.id() >= firstId && row.id() < firstId + OWN_ROWS))
          .containsExactlyElementsOf(own.values());
    }

    private static <T> T persist(Supplier<T> call) {
      while (true) {
        try {
          return call.get();
        } catch (SaltpanException e) {
          System.out.println("failed: " + e.getMessage());
        } catch (IllegalArgumentException e) {
          // A timestamp that was taken before a freeze.
          assertThat(e).hasMessageContaining("from before a resize");
        }
      }
    }
  }
}
