package io.saltpan.simulation;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Move;
import io.saltpan.internal.resize.Mover;
import io.saltpan.internal.resize.Steps;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A process that runs Saltpan's own mover, and may crash after any of its steps. */
final class Operator implements Mover.Rows {
  private final Schedule run;
  private final World world;
  private final World.Host process;
  private final Mover mover;
  boolean finished;

  Operator(Schedule run, Mover.Goal goal) {
    this.run = run;
    this.world = run.world;
    this.process = world.new Host();
    this.mover =
        new Mover(new TableName("ks", "t"), run.layout.seenBy(process), process, this, goal);
  }

  void step() {
    long pause = World.LEASE / 10;
    try {
      Optional<Duration> next = mover.step();
      finished = next.isEmpty();
      pause = next.orElse(Duration.ZERO).toNanos() / 1000;
    } catch (World.Lost e) {
      run.lostSteps++;
    } catch (SaltpanException e) {
      // Another resize was in its way, or this one was cancelled, or was past cancelling.
      finished = true;
    }
    if (!finished && world.fault(0.02)) {
      run.crashedIn.add(mover.phase());
      finished = true;
    }
    if (!finished) {
      process.run(pause + 1, this::step);
    }
  }

  @Override
  public long maxBucket() {
    return Integer.MAX_VALUE;
  }

  @Override
  public Steps copy(Layout layout) {
    Move move = layout.requireMove();
    Script script = new Script();
    for (int k = 0; k < History.KEYS; k++) {
      int key = k;
      BucketRange old = layout.rules().at(Schedule.key(key), 0);
      BucketRange next = move.target().at(Schedule.key(key), 0);
      for (int bucket : old.equals(next) ? new int[0] : old.all()) {
        script.steps.add(
            () -> {
              var rows = process.call(() -> run.data.read(new Data.Place(key, bucket)));
              script.next = () -> process.call(() -> write(key, rows, next));
            });
      }
    }
    return script;
  }

  private boolean write(int key, Map<Integer, Data.Visible> rows, BucketRange range) {
    rows.forEach(
        (id, row) -> {
          if (row.value() == null) {
            run.data.mark(Data.placeOf(key, id, range), id, range.fence());
          } else {
            run.data.put(Data.placeOf(key, id, range), id, row.value(), row.written());
          }
        });
    return true;
  }

  @Override
  public Steps drop(Layout layout) {
    Move move = layout.requireMove();
    Script script = new Script();
    List<Data.Place> places =
        run.data.places().stream()
            .sorted(Comparator.comparingInt(Data.Place::key).thenComparingInt(Data.Place::bucket))
            .toList();
    for (Data.Place place : places) {
      boolean own = place.bucket() >= move.firstBucket() && place.bucket() < layout.nextBucket();
      if ((own || layout.rules().at(Schedule.key(place.key()), 0).contains(place.bucket()))
          && !layout.read(Schedule.key(place.key()), 0).contains(place.bucket())) {
        script.steps.add(() -> process.call(() -> drop(place)));
      }
    }
    return script;
  }

  private boolean drop(Data.Place place) {
    run.data.drop(place, process.micros() + 2 * World.SKEW);
    return true;
  }

  /** Steps that are each tried until they pass. A read leaves its write as a step of its own. */
  private static final class Script implements Steps {
    final Deque<Runnable> steps = new ArrayDeque<>();
    Runnable next;

    @Override
    public Optional<Duration> step() {
      if (!steps.isEmpty()) {
        steps.element().run();
        steps.remove();
        Optional.ofNullable(next).ifPresent(steps::push);
        next = null;
      }
      return Steps.goOnIf(!steps.isEmpty());
    }

    @Override
    public String phase() {
      return "working";
    }

    @Override
    public long rows() {
      return 0;
    }
  }
}
