package io.saltpan.cli;

import io.saltpan.SaltpanException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * How many rows a job has to copy, as far as a short count shows.
 *
 * @param complete whether the count reached their end
 */
record RowEstimate(long rows, boolean complete) {
  private static final Duration COUNT_TIME = Duration.ofSeconds(5);

  /**
   * Counts for a few seconds. A read says of each row whether it is to be copied. Rows that cannot
   * be read are left for the job to deal with.
   */
  static RowEstimate of(List<Supplier<Stream<Boolean>>> reads) {
    long end = System.nanoTime() + COUNT_TIME.toNanos();
    long rows = 0;
    for (Supplier<Stream<Boolean>> read : reads) {
      try (Stream<Boolean> stream = read.get()) {
        for (Iterator<Boolean> rest = stream.iterator(); rest.hasNext(); ) {
          if (System.nanoTime() - end > 0) {
            return new RowEstimate(rows, false);
          }
          rows += rest.next() ? 1 : 0;
        }
      } catch (SaltpanException | IllegalArgumentException e) {
        return new RowEstimate(rows, false);
      }
    }
    return new RowEstimate(rows, true);
  }

  /** A sentence on the rows and on how long all of the job takes. */
  String describe(String verb, Duration time) {
    return String.format(
        Locale.ROOT,
        complete
            ? "It %s up to %,d rows, and takes about %s."
            : "It %s at least %,d rows, which is as far as a short count got, and takes at least %s.",
        verb,
        rows,
        Times.roughly(time));
  }
}
