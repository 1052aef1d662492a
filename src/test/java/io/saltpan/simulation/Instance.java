package io.saltpan.simulation;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.CallOptions;
import io.saltpan.internal.catalog.Lease;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.DeleteAll;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WriteChannel;
import io.saltpan.internal.write.WriteOperation;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import io.saltpan.internal.write.WrittenColumns;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * A service with settings of its own. It uses Saltpan's catalog, write operation and choice of
 * periods and buckets, and only the requests that they come to are simulated.
 */
final class Instance {
  static final String WENT_BACK = "an instance went back to an older layout";

  private final Schedule run;
  private final World world;
  private final World.Host process;
  private final Table table;
  private final WrittenColumns columns;
  private int newestRevision;
  private boolean stopped;

  Instance(Schedule run, int definition) {
    this.run = run;
    this.world = run.world;
    this.process = world.new Host();
    this.table = run.events.open(process, definition, run.layout);
    this.columns = Events.columnsOf(table);
  }

  void start() {
    renew();
    work();
  }

  private void renew() {
    // Any delay is safe, and one near the whole lease keeps old layouts in use for longest.
    long delay = world.random.nextLong(World.LEASE);
    Futures.onEnd(
        table.catalog().renew(),
        (lease, error) -> {
          checkRevision();
          if (!stopped) {
            process.run(delay, this::renew);
          }
        });
  }

  private void checkRevision() {
    int revision = run.layout.indexOf(table.layout());
    if (revision < newestRevision) {
      run.history.violations.add(WENT_BACK);
    }
    newestRevision = Math.max(newestRevision, revision);
  }

  private void work() {
    int key = world.random.nextInt(Events.KEYS);
    int id = world.random.nextInt(Events.ROWS);
    int kind = world.random.nextInt(20);
    if (kind < 5) {
      read(key);
    } else if (key == Events.QUIET_KEY) {
      writeQuietKey(id, kind);
    } else if (kind < 16) {
      put(key, id, kind < 14 ? Integer.valueOf(run.nextValue()) : null, stamp());
    } else if (kind < 19) {
      delete(key, id);
    } else {
      deleteUpTo(key, id);
    }
    if (world.fault(0.02)) {
      // Its successor remembers nothing, and may start from a replica that lags.
      stopped = true;
      new Instance(run, world.random.nextInt(Events.DEFINITIONS.size())).start();
    } else if (world.faulty) {
      process.run(world.random.nextLong(World.LEASE / 2), this::work);
    }
  }

  private void writeQuietKey(int id, int kind) {
    switch (run.requests.mix()) {
      case PUTS_AFTER_RETURN -> {
        if (!run.layout.decided.removed().list().isEmpty()) {
          put(Events.QUIET_KEY, id, run.nextValue(), kind < 12 ? stampBeforeTheRun() : stamp());
        }
      }
      case PUTS_AFTER_DELETE -> {
        if (world.now > World.START + 5 * World.LEASE) {
          put(Events.QUIET_KEY, id, run.nextValue(), stampBeforeTheRun());
        } else if (kind < 12) {
          delete(Events.QUIET_KEY, id);
        }
      }
      default -> writeBriefly(id, kind);
    }
  }

  private Stamp stampBeforeTheRun() {
    return new Stamp(
        run.uniqueStamp(World.START - World.LEASE - world.random.nextLong(World.LEASE)), true);
  }

  private void writeBriefly(int id, int kind) {
    if (kind < 10) {
      put(Events.QUIET_KEY, id, run.nextValue(), stamp());
      process.run(world.random.nextLong(World.LEASE), () -> delete(Events.QUIET_KEY, id));
    } else if (kind < 12) {
      deleteUpTo(Events.QUIET_KEY, Events.ROWS - 1);
    }
  }

  private void delete(int key, int id) {
    Write delete =
        Write.delete(table, List.of(Events.key(key).values().get(0), Events.clusteringOf(id)));
    // One delete of a row that cannot exist yet rules out all changes that copy nothing.
    if (run.deletesAhead || delete.period() <= lastWritablePeriod(run.layout.history.get(0))) {
      write(List.of(delete), List.of(new History.Attempt(key, id, true, null)), stamp());
    }
  }

  private long lastWritablePeriod(Layout layout) {
    return table.bounds().lastWritablePeriod(layout, Duration.ZERO);
  }

  void read(int key) {
    long begunAt = world.now;
    Futures.onEnd(
        Futures.underLease(
            () -> resumed(table.catalog().lease()),
            Lease::isValid,
            lease -> scatter(key, lease.layout())),
        (buckets, error) -> {
          if (error == null) {
            run.history.check(key, begunAt, buckets);
          } else {
            run.expectLoss(error);
          }
        });
  }

  /** One request for each period, to keep runs short. Its buckets are read at one moment. */
  private CompletableFuture<List<Map<Integer, Data.Visible>>> scatter(int number, Layout layout) {
    Key key = Events.key(number);
    Timeline.PeriodRange periods = table.bounds().periodsOf(Slice.ALL, layout);
    List<Map<Integer, Data.Visible>> buckets = new ArrayList<>();
    List<CompletableFuture<?>> answers = new ArrayList<>();
    for (long next = periods.first(); next <= periods.last(); next++) {
      long period = next;
      int skipped = world.random.nextInt(Data.REPLICAS);
      answers.add(
          process.request(
              () -> {
                for (int bucket : table.bucketsWith(layout.read(key, period), key, List.of())) {
                  buckets.add(
                      run.data.read(
                          new Partition(table.partition(key, period, bucket)),
                          replica -> replica != skipped));
                }
                return true;
              }));
    }
    return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
        .thenApply(unused -> buckets);
  }

  private void put(int key, int id, Integer value, Stamp stamp) {
    long date = Events.dateOf(id);
    if (date < table.timeline().earliestMillis()
        || table.bounds().declared(date).ahead() < date - table.timeline().now()) {
      return;
    }
    ByteBuffer[] row = {
      Events.key(key).values().get(0),
      Events.clusteringOf(id),
      value == null ? null : IntegerValues.encode(DataTypes.INT, value)
    };
    Write put = Write.put(columns, row, CallOptions.none()).orElseThrow();
    write(List.of(put), List.of(new History.Attempt(key, id, false, value)), stamp);
  }

  /**
   * It must reach every row that was there before it. One that comes later may be in a period that
   * it skips, or in which no row could be yet.
   */
  private void deleteUpTo(int key, int lastId) {
    long begunAt = world.now;
    Stamp stamp = stamp();
    Slice slice = new Slice(List.of(), null, new Slice.Bound(Events.clusteringOf(lastId), true));
    Futures.onEnd(
        resumed(table.catalog().lease()),
        (lease, error) -> {
          if (error != null) {
            run.expectLoss(error);
            return;
          }
          List<Write> deletes =
              DeleteAll.plan(
                      table,
                      List.of(Events.key(key)),
                      slice,
                      table.bounds().periodsToDelete(slice, lease.layout()),
                      lease.layout())
                  .get(0);
          List<History.Attempt> attempts = new ArrayList<>();
          for (int id = 0; id <= lastId; id++) {
            long period = table.timeline().periodAt(Events.dateOf(id));
            boolean wasThere = run.history.hasAcknowledgedPut(key, id, begunAt);
            if (wasThere || deletes.stream().anyMatch(delete -> delete.period() == period)) {
              History.Attempt attempt = new History.Attempt(key, id, true, null);
              attempt.optional = !wasThere && period > lastWritablePeriod(lease.layout());
              attempts.add(attempt);
            }
          }
          if (!deletes.isEmpty()) {
            write(deletes, attempts, stamp);
          }
        });
  }

  /** {@code given} says whether the caller chose it. */
  private record Stamp(long micros, boolean given) {}

  /** Now and then a timestamp is old, since its call was held up or its caller chose it. */
  private Stamp stamp() {
    boolean old = world.fault(0.08);
    long age = old ? world.random.nextLong((world.random.nextBoolean() ? 3 : 25) * World.LEASE) : 0;
    return new Stamp(
        run.uniqueStamp(process.micros() - age), old && world.now >= run.ownTimestampsFrom);
  }

  private void write(List<Write> writes, List<History.Attempt> attempts, Stamp stamp) {
    attempts.forEach(attempt -> attempt.stamp = stamp.micros());
    Network network = new Network(attempts);
    boolean given = stamp.given() && run.without != Without.GIVING_WAY;
    WriteOperation operation = new WriteOperation(writes, false, stamp.micros(), given, network);
    Futures.onEnd(
        Futures.start(operation::run),
        (unused, error) -> {
          if (error == null) {
            attempts.forEach(attempt -> attempt.acknowledgedAt = world.now);
            attempts.forEach(this::checkAtOnce);
          } else if (!String.valueOf(error.getMessage()).contains("the write's timestamp")) {
            run.expectLoss(error);
          } else if (stamp.given() && isInTheWay(network.leased, writes.get(0))) {
            run.history.violations.add("an automatic resize did not give way to a write");
          }
        });
  }

  /** Reads a row under the newest layout, before another write can cover up its loss. */
  private void checkAtOnce(History.Attempt write) {
    Key key = Events.key(write.key);
    long period = Events.periodAt(Events.dateOf(write.id));
    int bucket =
        table.bucketFor(
            run.layout.decided.read(key, period), key, List.of(Events.clusteringOf(write.id)));
    Partition partition = new Partition(table.partition(key, period, bucket));
    run.history.checkRow(
        write.key,
        write.id,
        world.now + 1,
        run.data.read(partition, replica -> true).get(write.id));
  }

  private static boolean isInTheWay(Layout layout, Write write) {
    ResizeState resize = layout.resize();
    return resize != null
        && resize.automatic()
        && resize.copies()
        && resize.canBeCancelled()
        && layout.isMoving(write.key(), write.period());
  }

  /** The process may be paused between taking a lease and using it. */
  @SuppressWarnings("unchecked") // A lease is replaced by a lease.
  private <T> CompletableFuture<T> resumed(CompletableFuture<T> awaited) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Futures.onEnd(
        awaited,
        (value, error) ->
            process.run(
                0,
                () ->
                    Futures.settle(
                        result,
                        value instanceof Lease lease ? (T) run.without.weaken(lease) : value,
                        error)));
    return result;
  }

  private final class Network implements WriteChannel {
    private final List<History.Attempt> attempts;
    private boolean sent;

    /** The layout of the write's last lease. */
    Layout leased;

    Network(List<History.Attempt> attempts) {
      this.attempts = attempts;
    }

    @Override
    public <T> CompletableFuture<T> await(CompletableFuture<T> shared, String what) {
      return resumed(shared)
          .thenApply(
              value -> {
                leased = value instanceof Lease lease ? lease.layout() : leased;
                return value;
              });
    }

    @Override
    public CompletableFuture<Void> awaitWithoutDeadline(CompletableFuture<Void> shared) {
      return resumed(shared);
    }

    @Override
    public CompletableFuture<List<Write>> addSideWrites(List<Write> writes, Layout layout) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<List<Write>> addToIndex(
        List<Write> writes, Table table, Layout layout, long timestamp) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Void> send(List<PlacedWrite> placed, boolean logged, long timestamp) {
      if (!sent) {
        attempts.forEach(run.history::sent);
      }
      sent = true;
      return CompletableFuture.allOf(
          placed.stream()
              .map(one -> process.request(() -> replicate(one, timestamp)))
              .toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public boolean mayHaveWritten() {
      return sent;
    }
  }

  /** Two replicas take the write at once. The third may get it late, or never. */
  private boolean replicate(PlacedWrite placed, long stamp) {
    int lagging = world.fault(0.3) ? world.random.nextInt(Data.REPLICAS) : -1;
    for (int replica = 0; replica < Data.REPLICAS; replica++) {
      if (replica != lagging) {
        apply(placed, replica, stamp);
      }
    }
    if (lagging >= 0 && world.random.nextBoolean()) {
      world.after(world.random.nextLong(8 * World.LEASE), () -> apply(placed, lagging, stamp));
    }
    return true;
  }

  private void apply(PlacedWrite placed, int replica, long stamp) {
    Write write = placed.write();
    Partition partition =
        new Partition(table.partition(write.key(), write.period(), placed.bucket()));
    IntPredicate ids = id -> Events.isIn(table, write.rows(), id);
    if (write.change() instanceof Change.Put put) {
      ByteBuffer value = put.values().get(0);
      int id = IntStream.range(0, Events.ROWS).filter(ids).findAny().orElseThrow();
      run.data.put(partition, replica, id, value == null ? null : value.getInt(0), stamp);
    } else {
      run.data.delete(partition, replica, ids, stamp);
    }
  }
}
