package io.saltpan.simulation;

import io.saltpan.OverloadException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Lease;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.resize.Resizer;
import java.util.HashSet;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/**
 * One seeded run: three instances at work, which now and then restart, while operators start,
 * resume and cancel resizes.
 */
final class Schedule {
  /** A safeguard to take out, to show that the oracle notices. */
  enum Without {
    NOTHING,
    LEASE_CHECK,
    FENCE,
    /** The read of the layout from all replicas, after each change. */
    CONFIRMATION,
    /** The last replica of that read: a quorum of each data centre confirms. */
    CONFIRMATION_BY_ALL,
    /** The check that keeps an instance from going back to an older revision. */
    SEQUENCE,
    /** The wait between widening where reads look and writing there. */
    WIDENING_WAIT,
    /** The resizer's read of rows from all replicas. */
    ALL_REPLICAS;

    /** Without the check, whatever a renewal finds passes for the newest revision. */
    Layout disguise(Layout found, Layout known) {
      return this == SEQUENCE && found.isOlderThan(known)
          ? found.numbered(known.sequence())
          : found;
    }

    Lease weaken(Lease lease) {
      return switch (this) {
        case LEASE_CHECK -> new Weakened(lease.layout(), () -> true);
        case FENCE -> new Weakened(unfenced(lease.layout()), lease::isValid);
        default -> lease;
      };
    }
  }

  private record Weakened(Layout layout, BooleanSupplier validity) implements Lease {
    @Override
    public boolean isValid() {
      return validity.getAsBoolean();
    }
  }

  private static final long LENGTH = 20 * World.LEASE;
  private static final long ALWAYS = Long.MIN_VALUE;

  final World world;
  final Without without;
  final StoredLayout layout;
  final Events events = new Events();
  final Data data = new Data();
  final History history = new History();
  final Set<String> crashedIn = new HashSet<>();
  final Set<String> reports = new HashSet<>();

  /** The first buckets of the moves whose {@code cancel} returned. */
  final Set<Integer> reportedCancelled = new HashSet<>();

  int lostSteps;

  private final Set<Long> stamps = new HashSet<>();
  private int values;

  Schedule(long seed, Without without) {
    this.world = new World(seed);
    this.without = without;
    this.layout = new StoredLayout(this, Events.seed(1 + world.random.nextInt(3)));
    world.patient = without != Without.WIDENING_WAIT;
  }

  Schedule run() {
    for (int i = 0; i < 3; i++) {
      new Instance(this, world.random.nextInt(Events.DEFINITIONS.size())).start();
    }
    world.after(World.LEASE, this::operate);
    world.runFor(LENGTH);
    world.faulty = false;
    for (int i = 0; i < 60 && (i < 8 || layout.decided.resize() != null); i++) {
      if (i % 8 == 0 && layout.decided.resize() != null) {
        new Operator(this, new Resizer.Goal(null, layout.decided, false, null)).step();
      }
      world.runFor(World.LEASE);
    }
    if (layout.decided.resize() != null) {
      history.violations.add("the resize did not end once the faults had");
    }
    readEverything();
    for (Layout revision : layout.history) {
      ResizeState resize = revision.resize();
      if (resize != null
          && resize.phase().hasSwitched()
          && reportedCancelled.contains(resize.firstBucket())) {
        history.violations.add("a resize switched although its cancel returned");
      }
    }
    events.close();
    return this;
  }

  private void readEverything() {
    int reads = history.reads;
    Instance reader = new Instance(this, 0);
    for (int key = 0; key < Events.KEYS; key++) {
      reader.read(key);
    }
    world.runFor(World.LEASE);
    if (history.reads < reads + Events.KEYS) {
      history.violations.add("the last reads failed");
    }
  }

  /** Operators know nothing of each other, so several often drive one move. */
  private void operate() {
    if (world.faulty) {
      world.after(world.random.nextLong(3 * World.LEASE), this::operate);
      boolean moving = layout.decided.resize() != null;
      boolean cancel = moving && world.random.nextInt(10) == 0;
      boolean pending = moving && (cancel || world.random.nextInt(5) > 0);
      new Operator(
              this,
              pending
                  ? new Resizer.Goal(null, layout.decided, cancel, null)
                  : new Resizer.Goal(
                      new ResizeRequest(someCounts(), ResizeRequest.Requester.HAND, true, Set.of()),
                      null,
                      false,
                      null))
          .step();
    }
  }

  /** For one key or all, and for all periods or from about the present one. */
  private BucketCounts someCounts() {
    int count = 1 + world.random.nextInt(4);
    long from =
        world.random.nextBoolean() ? ALWAYS : world.now / 8_000_000 - 1 + world.random.nextInt(3);
    return world.random.nextBoolean()
        ? new BucketCounts(Map.of(), OptionalInt.of(count), from)
        : new BucketCounts(
            Map.of(Events.key(world.random.nextInt(Events.KEYS)), count),
            OptionalInt.empty(),
            from);
  }

  /** Whether any resize ran to its end. */
  boolean resized() {
    return layout
        .decided
        .baseRanges()
        .ranges()
        .anyMatch(range -> range.fence() != BucketRange.NO_FENCE);
  }

  boolean widened() {
    return !layout.decided.bounds().writable().equals(layout.history.get(0).bounds().writable());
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

  /** A call may fail only because a request was lost, or took longer than a lease. */
  void expectLoss(Throwable error) {
    Throwable cause = error instanceof SaltpanException ? error.getCause() : error;
    if (!World.LOST.equals(cause)
        && !(cause instanceof TimeoutException)
        && !(cause instanceof OverloadException)) {
      history.violations.add("a call failed with " + error);
    }
  }

  private static Layout unfenced(Layout layout) {
    ResizeState resize = layout.resize();
    return new Layout(
        layout.revision(),
        layout.sequence(),
        layout.format(),
        layout.settings(),
        layout.bounds(),
        null,
        null,
        unfenced(layout.baseRanges()),
        layout.nextBucket(),
        resize == null
            ? null
            : new ResizeState(
                resize.phase(),
                unfenced(resize.target()),
                BucketRange.NO_FENCE,
                resize.firstBucket(),
                resize.from(),
                resize.automatic()),
        layout.automatic(),
        layout.removed());
  }

  private static BucketMap unfenced(BucketMap rules) {
    return rules.map(range -> new BucketRange(range.first(), range.count()));
  }
}
