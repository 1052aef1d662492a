package io.saltpan.simulation;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Counts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Rules;
import io.saltpan.internal.layout.Terms;
import io.saltpan.internal.resize.Mover;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;

/** One seeded run: three instances at work, while operators start, resume and cancel resizes. */
final class Schedule {

  /** A safeguard to take out, to show that the oracle notices. */
  enum Without {
    NOTHING,
    LEASE_CHECK,
    FENCE
  }

  private static final long LENGTH = 20 * World.LEASE;
  private static final long ALWAYS = Long.MIN_VALUE;
  private static final List<Key> KEYS =
      List.of(new Key(List.of(ByteBuffer.allocate(1))), new Key(List.of(ByteBuffer.allocate(2))));

  final World world;
  final Without without;
  final StoredLayout layout;
  final Data data = new Data();
  final History history = new History();
  final Set<String> crashedIn = new HashSet<>();
  int lostSteps;

  private final Set<Long> stamps = new HashSet<>();
  private int values;

  Schedule(long seed, Without without) {
    this.world = new World(seed);
    this.without = without;
    Duration lease = Duration.ofMillis(World.LEASE / 1000);
    Terms terms =
        new Terms(new UUID(0, 0), Map.of(), lease, Duration.ofMillis(World.SKEW / 1000), false);
    BucketRange first = new BucketRange(0, 1 + world.random.nextInt(3));
    this.layout = new StoredLayout(world, Layout.seed(terms, Rules.seed(first, Map.of())));
  }

  static Key key(int number) {
    return KEYS.get(number);
  }

  Schedule run() {
    for (int i = 0; i < 3; i++) {
      new Instance(this).start();
    }
    world.after(World.LEASE, this::operate);
    world.runFor(LENGTH);

    world.faulty = false;
    Operator last = new Operator(this, new Mover.Goal(null, false));
    last.step();
    world.runFor(12 * World.LEASE);
    for (int i = 0; i < 40 && !last.finished; i++) {
      world.runFor(World.LEASE);
    }
    if (!last.finished) {
      history.violations.add("the resize did not end once the faults had");
    }
    int reads = history.reads;
    for (int key = 0; key < History.KEYS; key++) {
      new Instance(this).read(key);
    }
    world.runFor(World.LEASE);
    if (history.reads < reads + History.KEYS) {
      history.violations.add("the last reads failed");
    }
    return this;
  }

  /** Operators know nothing of each other, so several often drive one move. */
  private void operate() {
    if (world.faulty) {
      world.after(world.random.nextLong(3 * World.LEASE), this::operate);
      boolean moving = layout.decided.move() != null;
      boolean cancel = moving && world.random.nextInt(10) == 0;
      Counts counts = moving && (cancel || world.random.nextInt(5) > 0) ? null : someCounts();
      new Operator(this, new Mover.Goal(counts, cancel)).step();
    }
  }

  private Counts someCounts() {
    int count = 1 + world.random.nextInt(4);
    return world.random.nextBoolean()
        ? new Counts(Map.of(), OptionalInt.of(count), ALWAYS)
        : new Counts(
            Map.of(key(world.random.nextInt(History.KEYS)), count), OptionalInt.empty(), ALWAYS);
  }

  /** Whether any resize ran to its end. */
  boolean resized() {
    return layout.decided.rules().ranges().anyMatch(range -> range.fence() != BucketRange.NO_FENCE);
  }

  int nextValue() {
    return values++;
  }

  /** Ties are Cassandra's to settle, and would only blur the oracle. */
  long uniqueStamp(long wanted) {
    long stamp = wanted;
    while (!stamps.add(stamp)) {
      stamp--;
    }
    return stamp;
  }

  void expectLoss(Throwable error) {
    if (!(error instanceof World.Lost)) {
      history.violations.add("a call failed with " + error);
    }
  }
}
