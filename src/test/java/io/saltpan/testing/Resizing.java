package io.saltpan.testing;

import static io.saltpan.testing.Db.SESSION;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.saltpan.Job;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A simple table, checks of where its rows are, and ways to interrupt its resize. */
public final class Resizing {
  public static final String ITEMS =
      "(shelf text, bucket int, id int, name text, size int, PRIMARY KEY ((shelf, bucket), id))";

  public record Item(String shelf, int id, String name, Integer size) {}

  /** Stands for the death of the process that runs a job. */
  public static final class Crash extends RuntimeException {}

  private Resizing() {}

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

  /** The entries of a table's stored definition. */
  public static Map<String, String> definitionOf(String table) {
    String[] name = table.split("\\.", 2);
    return SESSION
        .execute(
            "SELECT bucketing FROM " + name[0] + ".saltpan_layouts WHERE table_name = ?", name[1])
        .one()
        .getMap(0, String.class, String.class);
  }

  /** Whether a key of one text column is anywhere in a table's stored definition. */
  public static boolean definitionNames(String table, String key) {
    return definitionOf(table).toString().contains(HexFormat.of().formatHex(key.getBytes(UTF_8)));
  }

  public static Set<Integer> range(int first, int count) {
    return IntStream.range(first, first + count).boxed().collect(Collectors.toSet());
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
