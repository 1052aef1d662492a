package io.saltpan.internal.metrics;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import io.micrometer.core.instrument.Timer;
import io.saltpan.Page;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Records metrics in Micrometer, which no other class loads: an application may exclude it. */
public final class MicrometerMeters implements Meters {
  private static final AtomicInteger INSTANCES = new AtomicInteger();

  private final MeterRegistry registry;
  private final String instance = Integer.toString(INSTANCES.getAndIncrement());
  private final List<Gauge> gauges = new ArrayList<>();

  private MicrometerMeters(MeterRegistry registry) {
    this.registry = registry;
  }

  public static Meters of(MeterRegistry registry) {
    return new MicrometerMeters(registry);
  }

  public static Meters global() {
    return of(Metrics.globalRegistry);
  }

  @Override
  public OfTable table(String name) {
    return new TableMeters(name);
  }

  @Override
  public void gauge(String name, IntSupplier value) {
    gauges.add(Gauge.builder(name, value::getAsInt).tag("saltpan", instance).register(registry));
  }

  @Override
  public void close() {
    gauges.forEach(registry::remove);
  }

  private record TimerKey(Operation operation, String outcome) {}

  private final class TableMeters implements OfTable {
    private final String table;
    private final Map<TimerKey, Timer> timers = new ConcurrentHashMap<>();
    private final Map<Event, Counter> counters = new EnumMap<>(Event.class);
    private final Map<List<String>, Counter> decisions = new HashMap<>();
    private final Counter rowsFetched;
    private final DistributionSummary requestsPerRead;
    private boolean removed;

    TableMeters(String table) {
      this.table = table;
      for (Event event : Event.values()) {
        counters.put(event, registry.counter(event.meterName, "table", table));
      }
      rowsFetched = registry.counter("saltpan.rows.fetched", "table", table);
      requestsPerRead = registry.summary("saltpan.read.requests", "table", table);
    }

    @Override
    public void call(Operation operation, String outcome, long nanos) {
      TimerKey key = new TimerKey(operation, outcome);
      Timer known = timers.get(key);
      Timer timer = known != null ? known : addTimer(key);
      if (timer != null) {
        timer.record(nanos, TimeUnit.NANOSECONDS);
      }
    }

    private synchronized @Nullable Timer addTimer(TimerKey key) {
      return removed ? null : timers.computeIfAbsent(key, this::timer);
    }

    private Timer timer(TimerKey key) {
      return Timer.builder("saltpan.calls")
          .tags("table", table, "operation", key.operation().tag(), "outcome", key.outcome())
          .register(registry);
    }

    @Override
    public void read(Page.Cost cost) {
      rowsFetched.increment((double) cost.rowsFetched());
      requestsPerRead.record(cost.requests());
    }

    @Override
    public void count(Event event, long times) {
      requireNonNull(counters.get(event)).increment((double) times);
    }

    @Override
    public synchronized void decided(String decision, String reason, int keys) {
      if (!removed) {
        decisions
            .computeIfAbsent(
                List.of(decision, reason),
                unused ->
                    registry.counter(
                        "saltpan.autoresize.decisions",
                        "table",
                        table,
                        "decision",
                        decision,
                        "reason",
                        reason))
            .increment(keys);
      }
    }

    @Override
    public synchronized void remove() {
      removed = true;
      // By identity: another instance may since have registered these names for a new table.
      Set<Meter> own = Collections.newSetFromMap(new IdentityHashMap<>());
      own.addAll(timers.values());
      own.addAll(counters.values());
      own.addAll(decisions.values());
      own.addAll(List.of(rowsFetched, requestsPerRead));
      registry.getMeters().stream().filter(own::contains).forEach(registry::remove);
    }
  }
}
