package io.saltpan.testing;

import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/** Seeds for property tests. They are fixed, and {@code -Dsaltpan.seed=n} chooses others. */
public final class Seeds {
  public static final long FIRST = Long.getLong("saltpan.seed", 1);

  private Seeds() {}

  /** Runs a check with numbers of its own, and names the seed if it fails. */
  public static void run(int trial, Consumer<Random> check) {
    // Random's first numbers hardly differ between neighbouring seeds.
    Random random = new Random(new Random(FIRST).nextLong() + 0x9E37_79B9_7F4A_7C15L * trial);
    try {
      check.accept(random);
    } catch (RuntimeException | AssertionError e) {
      throw new AssertionError("-Dsaltpan.seed=%d, trial %d: %s".formatted(FIRST, trial, e), e);
    }
  }

  public static <T> T pick(Random random, List<T> options) {
    return options.get(random.nextInt(options.size()));
  }
}
