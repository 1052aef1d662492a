package io.saltpan.bench;

import java.util.Arrays;
import java.util.Random;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** A ranking's members, and the changes to their scores. The same in every run. */
public enum Workload {
  /** The totals that {@link #ZIPF} ends with, each written once. */
  FRESH(100_000, 0),
  /** As {@link #FRESH}, with ten times the members. */
  FRESH_MILLION(1_000_000, 0),
  /** Sales, of which the product of rank r gets a share proportional to 1/r. */
  ZIPF(100_000, 1_000_000),
  /** Sales, spread evenly. */
  EVEN(10_000, 1_000_000),
  /** Ratings that go up or down by at most 16. */
  RATINGS(10_000, 1_000_000),
  /** New scores that have nothing to do with the old. */
  RANDOM(10_000, 1_000_000),
  /** The leader falls by one at a time. */
  FALLING(10_000, 200_000);

  /**
   * A member's new score.
   *
   * @param before its old score, or null when it is first written
   */
  record Change(int member, Integer before, int score) {}

  private final int members;
  private final int updates;

  Workload(int members, int updates) {
    this.members = members;
    this.updates = updates;
  }

  /** Every member's first score, and then the updates, at a percentage of the full size. */
  Iterable<Change> changes(int percent) {
    return () -> {
      Random random = new Random(1);
      IntSupplier zipf = zipf(members / 100 * percent, random);
      int[] scores = firstScores(percent, zipf, random);
      return IntStream.range(0, scores.length + updates / 100 * percent)
          .mapToObj(
              i -> {
                if (i < scores.length) {
                  return new Change(i, null, scores[i]);
                }
                int member =
                    this == ZIPF
                        ? zipf.getAsInt()
                        : this == FALLING ? 0 : random.nextInt(scores.length);
                int before = scores[member];
                scores[member] = next(before, random);
                return new Change(member, before, scores[member]);
              })
          .iterator();
    };
  }

  private int[] firstScores(int percent, IntSupplier zipf, Random random) {
    int[] scores = new int[members / 100 * percent];
    switch (this) {
      case FRESH, FRESH_MILLION ->
          IntStream.generate(zipf).limit(ZIPF.updates / 100L * percent).forEach(i -> scores[i]++);
      case ZIPF, EVEN -> {}
      case RATINGS -> Arrays.fill(scores, 1500);
      case RANDOM -> Arrays.setAll(scores, i -> next(0, random));
      case FALLING -> Arrays.setAll(scores, i -> i == 0 ? 1_000_000 : i);
    }
    return scores;
  }

  private int next(int score, Random random) {
    return switch (this) {
      case RATINGS -> score + random.nextInt(-16, 17);
      case RANDOM -> random.nextInt(1_000_000);
      case FALLING -> score - 1;
      default -> score + 1;
    };
  }

  static IntSupplier zipf(int members, Random random) {
    double[] sums = new double[members];
    Arrays.setAll(sums, i -> 1.0 / (i + 1) + (i == 0 ? 0 : sums[i - 1]));
    return () -> {
      int found = Arrays.binarySearch(sums, random.nextDouble() * sums[members - 1]);
      return found < 0 ? -found - 1 : found;
    };
  }
}
