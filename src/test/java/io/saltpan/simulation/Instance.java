package io.saltpan.simulation;

import static java.util.concurrent.CompletableFuture.allOf;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Lease;
import io.saltpan.internal.layout.LeaseKeeper;
import io.saltpan.internal.layout.Move;
import io.saltpan.internal.layout.Rules;
import io.saltpan.internal.request.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A service that writes and reads through Saltpan's own lease keeper and layout. */
final class Instance {
  private static final long GC_GRACE = 1000 * World.LEASE;

  private final Schedule run;
  private final World world;
  private final World.Host process;
  private final LeaseKeeper keeper;

  Instance(Schedule run) {
    this.run = run;
    this.world = run.world;
    this.process = world.new Host();
    this.keeper = new LeaseKeeper(run.layout.seenBy(process), process, run.layout.decided);
  }

  void start() {
    renew();
    work();
  }

  private void renew() {
    // Any delay is safe, and one near the whole lease keeps old layouts in use for longest.
    long delay = world.random.nextLong(World.LEASE);
    Futures.onEnd(keeper.renew(), (lease, error) -> process.run(delay, this::renew));
  }

  private void work() {
    int key = world.random.nextInt(History.KEYS);
    int kind = world.random.nextInt(10);
    if (kind < 3) {
      read(key);
    } else {
      Integer value = kind < 7 ? Integer.valueOf(run.nextValue()) : null;
      write(new History.Write(key, world.random.nextInt(History.IDS), kind >= 8, value));
    }
    if (world.faulty) {
      process.run(world.random.nextLong(World.LEASE / 2), this::work);
    }
  }

  void read(int key) {
    long begunAt = world.now;
    Futures.onEnd(
        under(layout -> scatter(key, layout.read(Schedule.key(key), 0))),
        (buckets, error) -> {
          if (error == null) {
            run.history.check(key, begunAt, buckets);
          } else {
            run.expectLoss(error);
          }
        });
  }

  private CompletableFuture<List<Map<Integer, Data.Visible>>> scatter(int key, BucketRange range) {
    List<CompletableFuture<Map<Integer, Data.Visible>>> answers = new ArrayList<>();
    for (int bucket : range.all()) {
      answers.add(process.request(() -> run.data.read(new Data.Place(key, bucket))));
    }
    return allOf(answers.toArray(CompletableFuture<?>[]::new))
        .thenApply(unused -> answers.stream().map(CompletableFuture::join).toList());
  }

  private void write(History.Write write) {
    Futures.onEnd(
        under(layout -> send(write, layout)),
        (unused, error) -> {
          if (error == null) {
            write.acknowledgedAt = world.now;
          } else if (!(error instanceof Layout.Fenced)) {
            run.expectLoss(error);
          }
        });
  }

  private CompletableFuture<Boolean> send(History.Write write, Layout layout) {
    boolean first = write.stamp == 0;
    if (first) {
      // Now and then, a caller gives an older timestamp of its own.
      long backdated = world.fault(0.05) ? world.random.nextLong(3 * World.LEASE) : 0;
      write.stamp = run.uniqueStamp(process.micros() - backdated);
    }
    List<BucketRange> ranges;
    try {
      ranges = layout.write(Schedule.key(write.key), 0, write.stamp, process.micros(), GC_GRACE);
    } catch (Layout.Fenced e) {
      return failedFuture(e);
    }
    if (first) {
      run.history.sent(write);
    }
    CompletableFuture<Boolean> done = completedFuture(true);
    for (BucketRange range : ranges) {
      done = done.thenCompose(unused -> process.request(() -> apply(write, range)));
    }
    return done;
  }

  private boolean apply(History.Write write, BucketRange range) {
    Data.Place place = Data.placeOf(write.key, write.id, range);
    if (write.deletes) {
      run.data.delete(place, write.id, write.stamp);
    } else {
      run.data.put(place, write.id, write.value, write.stamp);
    }
    return true;
  }

  /** The process may be paused between taking the layout and using it. */
  private <T> CompletableFuture<T> under(Function<Layout, CompletableFuture<T>> work) {
    return Lease.under(
        keeper::acquire,
        lease -> run.without == Schedule.Without.LEASE_CHECK || lease.isValid(),
        lease -> {
          CompletableFuture<Layout> resumed = new CompletableFuture<>();
          process.run(0, () -> resumed.complete(seen(lease.layout())));
          return resumed.thenCompose(work);
        });
  }

  private Layout seen(Layout layout) {
    if (run.without != Schedule.Without.FENCE) {
      return layout;
    }
    Move move = layout.move();
    return new Layout(
        layout.revision(),
        layout.terms(),
        unfenced(layout.rules()),
        layout.nextBucket(),
        move == null
            ? null
            : new Move(
                move.phase(),
                unfenced(move.target()),
                move.fence(),
                move.firstBucket(),
                move.from()));
  }

  private static Rules unfenced(Rules rules) {
    return rules.map(range -> new BucketRange(range.first(), range.count()));
  }
}
