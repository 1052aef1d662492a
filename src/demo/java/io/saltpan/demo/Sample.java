package io.saltpan.demo;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Generates the examples' data. */
final class Sample {
  private static final Random RANDOM = new Random();

  private Sample() {}

  static <T> List<T> of(int count, Supplier<T> row) {
    return Stream.generate(row).limit(count).toList();
  }

  static UUID id() {
    return UUID.randomUUID();
  }

  /** Cassandra's timestamps stop at milliseconds. */
  static Instant now() {
    return Instant.now().truncatedTo(ChronoUnit.MILLIS);
  }

  static Instant timeInLast(Duration span) {
    return now().minusMillis(RANDOM.nextLong(span.toMillis()));
  }

  /** A bad day: half of the lines are errors. */
  static String severity() {
    return oneOf("ERROR", "ERROR", "WARN", "INFO");
  }

  static String message() {
    return oneOf("checkout", "search", "login", "upload", "payment")
        + " took "
        + RANDOM.nextInt(20, 5000)
        + " ms";
  }

  static InetAddress address() {
    try {
      return InetAddress.getByAddress(new byte[] {10, 0, 0, (byte) RANDOM.nextInt(1, 255)});
    } catch (UnknownHostException e) {
      throw new AssertionError(e);
    }
  }

  /** From 1 to {@code most}, and more often small than large. */
  static int quantity(int most) {
    return 1 + RANDOM.nextInt(1 + RANDOM.nextInt(most));
  }

  /** Picks the first few items far more often than the rest, as customers do. */
  static <T> T favourite(List<T> items) {
    return items.get((int) Math.pow(items.size(), RANDOM.nextDouble()) - 1);
  }

  private static String oneOf(String... choices) {
    return choices[RANDOM.nextInt(choices.length)];
  }
}
