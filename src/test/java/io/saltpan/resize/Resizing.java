package io.saltpan.resize;

import static io.saltpan.testing.Db.SESSION;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.Job;
import io.saltpan.Saltpan;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What the tests of layouts share. */
public final class Resizing {
  public static final String ITEMS =
      "(shelf text, bucket int, id int, name text, size int, PRIMARY KEY ((shelf, bucket), id))";

  public record Item(String shelf, int id, String name, Integer size) {}

  /** Stands for the death of the process that runs a job. */
  public static final class Crash extends RuntimeException {}

  private Resizing() {}

  /** An instance with the shortest lease, so that a resize takes about three seconds. */
  public static Saltpan.Builder quick(CqlSession session) {
    return Saltpan.builder(session)
        .layoutLease(Duration.ofMillis(500))
        .maxClockSkew(Duration.ofMillis(50));
  }

  public static List<Item> items(String shelf, int count) {
    return IntStream.range(0, count).mapToObj(i -> new Item(shelf, i, "item " + i, i)).toList();
  }

  /** The buckets that hold rows, among those that a condition selects. */
  public static Set<Integer> bucketsIn(String table, String condition) {
    return new TreeSet<>(
        SESSION
            .execute("SELECT bucket FROM " + table + " WHERE " + condition + " ALLOW FILTERING")
            .map(row -> row.getInt(0))
            .all());
  }

  /** Whether some buckets are {@code count} consecutive ones, none below {@code least}. */
  public static Predicate<Collection<? extends Integer>> aRangeOf(int count, int least) {
    return buckets -> {
      int first = buckets.stream().mapToInt(Integer::intValue).min().orElse(-1);
      return first >= least && range(first, count).equals(Set.copyOf(buckets));
    };
  }

  public static Set<Integer> range(int first, int count) {
    return IntStream.range(first, first + count).boxed().collect(Collectors.toSet());
  }

  /** A session that shows each statement to a hook first, those for stored layouts too. */
  public static CqlSession intercept(CqlSession server, Consumer<Object> hook) {
    return (CqlSession)
        Proxy.newProxyInstance(
            CqlSession.class.getClassLoader(),
            new Class<?>[] {CqlSession.class},
            (proxy, method, arguments) -> {
              if (method.getName().startsWith("execute")) {
                hook.accept(arguments[0]);
              }
              try {
                return method.invoke(server, arguments);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              }
            });
  }

  /** A listener that acts once, at the first report that passes a test. */
  public static Consumer<Job.Progress> once(Predicate<Job.Progress> when, Runnable action) {
    AtomicBoolean done = new AtomicBoolean();
    return progress -> {
      if (when.test(progress) && !done.getAndSet(true)) {
        action.run();
      }
    };
  }

  public static Consumer<Job.Progress> crashWhen(Predicate<Job.Progress> when) {
    return once(
        when,
        () -> {
          throw new Crash();
        });
  }

  public static Predicate<Job.Progress> in(String phase) {
    return progress -> progress.phase().equals(phase);
  }
}
