package io.saltpan.definition;

import static io.saltpan.definition.Daily.daysAgo;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Instances;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Instances with different settings and record versions come and go, while the table is altered and
 * resized and a period ends. Every answer is that of the unsalted twin, or an error.
 */
class SeededDeploymentTest {
  private static final int STEPS = 400;
  private static final List<String> KEYS = List.of("E", "W");

  /** Far from each setting's edge, so that the passing of real time changes no answer. */
  private static final List<Integer> DAYS_AGO = List.of(-5, 0, 0, 0, 0, 1, 3, 20, 45, 90);

  record First(String level, Instant at, int id, String text) {}

  record Second(String level, Instant at, int id, String text, String extra) {}

  /** One process. Its rows are given as the latest version, which the first sees a part of. */
  private record Service(
      Saltpan pan, BucketedTable<First> first, BucketedTable<Second> second, Duration retention) {
    BucketedTable<?> table() {
      return first != null ? first : second;
    }
  }

  @Test
  void everyAnswerIsTheTwinsOrAnError() {
    Seeds.run(3, random -> new Deployment(random).run());
  }

  @Tag("soak")
  @ParameterizedTest
  @Execution(CONCURRENT)
  @ValueSource(ints = {0, 1, 2})
  void soItIsWithOtherSeeds(int trial) {
    Seeds.run(trial, random -> new Deployment(random).run());
  }

  private static final class Deployment {
    private final Random random;
    private final Twin<Second> twin =
        Twin.create(
            Second.class,
            "level text, at timestamp, id int, text text",
            "level",
            "day text, bucket int",
            "at DESC, id ASC");
    private final List<Service> services = new ArrayList<>();

    /**
     * The clock starts just before a midnight, and jumps past it half way. The server's TTLs do not
     * jump, so after a longer one, an open would take rows for outliving their retention.
     */
    private final Instant midnight = Daily.NOW.truncatedTo(ChronoUnit.DAYS);

    private final MovableClock clock = new MovableClock(midnight.minusSeconds(20));
    private CompletableFuture<Void> resize = CompletableFuture.completedFuture(null);
    private boolean altered;
    private int answers;
    private int writes;
    private int resizes;

    Deployment(Random random) {
      this.random = random;
      SESSION.execute("ALTER TABLE " + twin.plain() + " ADD extra text");
    }

    void run() {
      try (Instances instances = new Instances()) {
        Saltpan operator = instances.closing(instance());
        for (int i = 0; i < 3; i++) {
          services.add(start(instances));
        }
        BucketedTable<First> resized = operator.table(twin.salted(), First.class).open();
        for (int step = 0; step < STEPS || resizes < 3; step++) {
          if (step == STEPS / 2) {
            clock.set(midnight.plusSeconds(20));
          }
          if (step == STEPS / 3) {
            SESSION.execute("ALTER TABLE " + twin.salted() + " ADD extra text");
            altered = true;
          }
          if (resize.isDone()) {
            resize.join();
            resize =
                CompletableFuture.runAsync(
                    someResize(resized)::run, task -> new Thread(task).start());
            resizes++;
          }
          int which = random.nextInt(services.size());
          if (random.nextInt(40) == 0) {
            services.get(which).pan().close();
            services.set(which, start(instances));
          }
          act(services.get(which));
        }
        resize.join();
        for (String key : KEYS) {
          services.forEach(service -> compare(service, key, daysAgo(200)));
        }
      }
      assertThat(answers).isGreaterThan(STEPS / 5);
      assertThat(writes).isGreaterThan(STEPS / 5);
    }

    private Saltpan instance() {
      return quick(SESSION).clock(clock).build();
    }

    private Service start(Instances instances) {
      Saltpan pan = instances.closing(instance());
      Duration retention =
          random.nextBoolean() ? null : Duration.ofDays(Seeds.pick(random, List.of(30, 365)));
      return random.nextBoolean()
          ? new Service(
              pan,
              configure(pan.table(twin.salted(), First.class), retention).open(),
              null,
              retention)
          : new Service(
              pan,
              null,
              configure(pan.table(twin.salted(), Second.class), retention).open(),
              retention);
    }

    private <T> TableBuilder<T> configure(TableBuilder<T> builder, Duration retention) {
      if (services.isEmpty() || random.nextInt(4) > 0) {
        builder
            .buckets("bucket", 1 + random.nextInt(4))
            .timeBuckets("day", "at", Duration.ofDays(1));
      }
      if (random.nextBoolean()) {
        builder.earliest(daysAgo(Seeds.pick(random, List.of(10, 60, 120))));
      }
      if (random.nextInt(3) == 0) {
        builder.maxAhead(Duration.ofDays(7));
      }
      if (random.nextInt(4) == 0) {
        builder.fixedLayout();
      }
      return retention == null ? builder : builder.retention(retention);
    }

    private Resize someResize(BucketedTable<First> table) {
      Resize any = table.resize(1 + random.nextInt(5));
      Resize keyed = random.nextBoolean() ? any.allKeys() : any.forKey(Seeds.pick(random, KEYS));
      return random.nextBoolean() ? keyed.allPeriods() : keyed;
    }

    private void act(Service service) {
      String key = Seeds.pick(random, KEYS);
      Instant at =
          midnight
              .minus(Duration.ofDays(Seeds.pick(random, DAYS_AGO)))
              .plusSeconds(random.nextBoolean() ? -30 : 30);
      int id = random.nextInt(4);
      int kind = random.nextInt(20);
      if (kind < 10) {
        put(
            service,
            new Second(
                key,
                at,
                id,
                "t" + random.nextInt(),
                random.nextBoolean() ? null : "x" + random.nextInt()));
      } else if (kind < 12) {
        write(
            () -> service.table().delete(key, at, id),
            () -> twin.delete("level = ? AND at = ? AND id = ?", key, at, id));
      } else if (kind == 12) {
        write(
            () -> service.table().query(key).lt("at", at).deleteAll(),
            () -> twin.delete("level = ? AND at < ?", key, at));
      } else {
        compare(service, key, random.nextBoolean() ? null : at);
      }
    }

    private void put(Service service, Second row) {
      boolean pastRetention =
          service.retention() != null
              && row.at().plus(service.retention()).isBefore(clock.instant());
      Runnable onTwin =
          service.first() == null
              ? () -> twin.insert(List.of(row))
              : () ->
                  new Twin<>(First.class, twin.salted(), twin.plain())
                      .insert(List.of(new First(row.level(), row.at(), row.id(), row.text())));
      write(
          service.first() == null
              ? () -> service.second().put(row)
              : () -> service.first().put(new First(row.level(), row.at(), row.id(), row.text())),
          pastRetention ? () -> {} : onTwin);
    }

    /** A refused write must change nothing. One that failed in any other way is made again. */
    private void write(Runnable onTable, Runnable onTwin) {
      for (int attempt = 1; ; attempt++) {
        try {
          onTable.run();
          break;
        } catch (IllegalArgumentException e) {
          assertThat(e.getMessage())
              .containsAnyOf(
                  "lower earliest",
                  "raise maxAhead",
                  "no lower bound",
                  altered ? "lower earliest" : "Add the column first");
          return;
        } catch (SaltpanException e) {
          if (attempt == 3) {
            throw e;
          }
        }
      }
      onTwin.run();
      writes++;
    }

    private void compare(Service service, String key, Instant from) {
      Query<?> query =
          from == null ? service.table().query(key) : service.table().query(key).gte("at", from);
      List<?> rows;
      try {
        rows = query.first(1000).items();
      } catch (IllegalArgumentException e) {
        assertThat(from).isNull();
        assertThat(e).hasMessageContaining("no lower bound");
        return;
      }
      Twin<?> view =
          service.first() == null ? twin : new Twin<>(First.class, twin.salted(), twin.plain());
      assertThat(rows)
          .isEqualTo(
              view.select("level = ? AND at >= ?", key, from == null ? Instant.EPOCH : from));
      answers++;
    }
  }
}
