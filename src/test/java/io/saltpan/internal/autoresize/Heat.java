package io.saltpan.internal.autoresize;

import io.saltpan.internal.layout.Key;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;

/**
 * One stretch in which a key is written much. Times are in milliseconds.
 *
 * @param height its greatest rate, in multiples of what one bucket may take
 */
record Heat(Key key, Shape shape, long start, long length, double height) {
  private static final long MINUTE = 60_000;
  private static final long DAY = 24 * 60 * MINUTE;
  private static final List<Shape> HOT = List.of(Shape.STEP, Shape.RISE, Shape.DECAY, Shape.BURSTS);

  enum Shape {
    STEP,
    /** It doubles at even intervals, which takes the most moves. */
    RISE,
    DECAY,
    /** Ten seconds on, and ten off. */
    BURSTS,
    /** It swings about the threshold for hours. */
    HOVER,
    /** Shorter than ten seconds. */
    SPIKE
  }

  /** Some days' heat in order of its start, with a spike for every five keys that stay hot. */
  static List<Heat> during(int days, int perDay, SplittableRandom random) {
    List<Heat> all = new ArrayList<>();
    List<Heat> lasting = new ArrayList<>();
    for (int i = 0; i < days * perDay; i++) {
      long start = VirtualTime.START + random.nextLong(days * DAY);
      if (i % 5 == 0) {
        all.add(
            new Heat(
                someKey(random),
                Shape.SPIKE,
                start,
                random.nextLong(500, 10_000),
                between(2, 100, random)));
      }
      if (i % 20 == 0) {
        all.add(
            new Heat(
                someKey(random),
                Shape.HOVER,
                start,
                (long) between(60 * MINUTE, 480 * MINUTE, random),
                1.25));
        continue;
      }
      Shape shape = HOT.get(random.nextInt(HOT.size()));
      long length = (long) between(2 * MINUTE, 180 * MINUTE, random);
      lasting.add(new Heat(someKey(random), shape, start, length, between(1.5, 56, random)));
      if (i % 6 == 0) {
        // Often soon after it has shrunk, and sometimes days later.
        Heat earlier = lasting.get(random.nextInt(lasting.size()));
        long again = earlier.end() + (long) between(30 * MINUTE, 3 * DAY, random);
        if (again < VirtualTime.START + days * DAY) {
          lasting.add(new Heat(earlier.key(), shape, again, length, between(1.5, 56, random)));
        }
      }
    }
    all.addAll(lasting);
    all.sort(Comparator.comparingLong(Heat::start));
    return all;
  }

  /** As long as a UUID. */
  static Key someKey(SplittableRandom random) {
    byte[] bytes = new byte[16];
    random.nextBytes(bytes);
    return new Key(List.of(ByteBuffer.wrap(bytes)));
  }

  /** Each order of magnitude is as likely. */
  private static double between(double least, double most, SplittableRandom random) {
    return least * Math.pow(most / least, random.nextDouble());
  }

  long end() {
    return start + length;
  }

  /** The mean rate between two times that are a few seconds apart, in the unit of the height. */
  double meanBetween(long from, long to) {
    long first = Math.max(from, start);
    long last = Math.min(to, end());
    return last <= first ? 0 : rateAfter((first + last) / 2 - start) * (last - first) / (to - from);
  }

  private double rateAfter(long time) {
    double done = (double) time / length;
    return switch (shape) {
      case STEP, SPIKE -> height;
      case RISE -> 0.5 * Math.pow(2 * height, done);
      case DECAY -> height * Math.pow(0.01, done);
      case BURSTS -> time / 10_000 % 2 == 0 ? height : 0;
      case HOVER -> 1 + (height - 1) * Math.sin(done * 150);
    };
  }
}
