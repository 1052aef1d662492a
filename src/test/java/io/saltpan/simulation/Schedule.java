package io.saltpan.simulation;

import io.saltpan.OverloadException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.resize.Resizer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;

/**
 * One seeded run: three instances at work, which now and then restart, while operators start,
 * resume and cancel resizes.
 */
final class Schedule {
  private static final long LENGTH = 22 * World.LEASE;

  /** A change that copies nothing is made long before its first period can be written. */
  private static final long NEXT_PERIOD_LENGTH = 34 * World.LEASE;

  final World world;
  final Without without;
  final StoredLayout layout;
  final Events events = new Events();
  final Data data = new Data();
  final History history = new History();
  final Set<String> crashedIn = new HashSet<>();
  final Set<String> reports = new HashSet<>();

  /** The kinds of change that the layout went through. */
  final Set<String> changes = new HashSet<>();

  final Set<World.Host> operators = new HashSet<>();

  /** Whether rows are deleted that are dated too far ahead to exist yet. */
  final boolean deletesAhead;

  /** When callers begin to give timestamps of their own, which rules out automatic copies. */
  final long ownTimestampsFrom;

  /** The first buckets of the moves whose {@code cancel} returned. */
  final Set<Integer> reportedCancelled = new HashSet<>();

  int lostSteps;

  private final Set<Long> stamps = new HashSet<>();
  final Requests requests;
  private int values;

  Schedule(long seed, Without without) {
    this.world = new World(seed);
    this.without = without;
    Requests.Mix[] mixes = Requests.Mix.values();
    this.requests =
        new Requests(world, without.mix == null ? mixes[(int) (seed % mixes.length)] : without.mix);
    this.deletesAhead =
        world.random.nextInt(4) == 0 || requests.mix() == Requests.Mix.PUTS_AFTER_DELETE;
    this.ownTimestampsFrom = World.START + world.random.nextLong(LENGTH);
    // The range of a key that is configured with a count overlaps the usual one.
    Map<Key, Integer> configured =
        world.random.nextInt(4) == 0
            ? Map.of(Events.key(world.random.nextInt(Events.KEYS)), 1 + world.random.nextInt(4))
            : Map.of();
    this.layout = new StoredLayout(this, Events.seed(1 + world.random.nextInt(3), configured));
    world.patient = without != Without.WIDENING_WAIT;
  }

  Schedule run() {
    for (int i = 0; i < 3; i++) {
      new Instance(this, world.random.nextInt(Events.DEFINITIONS.size())).start();
    }
    world.after(World.LEASE, this::operate);
    world.runFor(
        requests.mix().favoured(layout.decided) == Requests.Mix.NEXT_PERIOD
            ? NEXT_PERIOD_LENGTH
            : LENGTH);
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
      // A long absence holds up a move whose operator has crashed.
      boolean absent = requests.mix() == Requests.Mix.NEXT_PERIOD && world.fault(0.15);
      world.after(world.random.nextLong((absent ? 25 : 3) * World.LEASE), this::operate);
      Layout seen = layout.decided;
      ResizeState resize = seen.resize();
      boolean cancel = resize != null && world.random.nextInt(10) == 0;
      boolean pending =
          resize != null && (cancel || world.random.nextInt(resize.automatic() ? 2 : 5) > 0);
      ResizeRequest request = pending ? null : requests.next(seen);
      boolean automatic = !pending && request.requester() == ResizeRequest.Requester.AUTOMATIC;
      new Operator(
              this,
              new Resizer.Goal(
                  request, pending ? seen : null, cancel, automatic ? seen.revision() : null))
          .step();
    }
  }

  /** Records what kind of change a process has made to the layout. */
  void saw(Layout before, Layout after, World.Host process) {
    ResizeState resize = before.resize();
    if (resize == null) {
      return;
    } else if (after.resize() != null) {
      if (resize.canBeCancelled()
          && after.resize().phase() == ResizeState.Phase.CANCELLED
          && !operators.contains(process)) {
        changes.add("cancelled by a write");
      }
      return;
    }
    BucketMap base = before.baseRanges();
    BucketMap target = resize.target();
    List<Key> moved =
        IntStream.range(0, Events.KEYS)
            .mapToObj(Events::key)
            .filter(key -> !base.of(key).equals(target.of(key)))
            .toList();
    boolean sameUsual = base.usual().equals(target.usual());
    String kind;
    if (!resize.returningKeys(base).isEmpty()) {
      kind = resize.firstFreshBucket().isPresent() ? "removal with a copy" : "removal";
    } else if (resize.copies()) {
      kind = sameUsual && moved.size() > 1 ? "copy of several keys" : "copy";
    } else if (sameUsual
        && moved.stream().anyMatch(key -> target.of(key).last().equals(base.usual().last()))) {
      kind = "next period in the usual range";
    } else {
      kind = "next period";
    }
    changes.add(kind + (resize.phase().hasSwitched() ? "" : ", cancelled"));
  }

  /** Whether any resize ran to its end. */
  boolean resized() {
    return layout.history.stream()
        .anyMatch(revision -> !revision.baseRanges().equals(layout.history.get(0).baseRanges()));
  }

  /** Whether a row was put in a range that a change gave its key without a copy. */
  boolean filledNextPeriod() {
    for (int key = 0; key < Events.KEYS; key++) {
      for (int id = 0; id < Events.ROWS; id++) {
        BucketRange range =
            layout.decided.read(Events.key(key), Events.periodAt(Events.dateOf(id)));
        if (range.fence() == BucketRange.NOTHING_COPIED
            && history.hasAcknowledgedPut(key, id, world.now)) {
          return true;
        }
      }
    }
    return false;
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
}
