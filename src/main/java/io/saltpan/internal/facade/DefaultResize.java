package io.saltpan.internal.facade;

import io.saltpan.Job;
import io.saltpan.Resize;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.request.PublicErrors;
import io.saltpan.internal.resize.ManualResize;
import io.saltpan.internal.resize.ResizeWork;
import io.saltpan.internal.resize.Resizer;
import io.saltpan.internal.table.SaltDefinition;
import io.saltpan.internal.table.Table;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Resize}: collects the keys, periods and count, and runs a {@link Resizer}.
 *
 * @param onlyClient whether no other client computes the table's buckets
 */
record DefaultResize(TableHandle<?> handle, Wanted wanted, boolean onlyClient, JobRunner runner)
    implements Resize {

  /**
   * The change that the caller has described so far.
   *
   * @param count the number of buckets that {@code forKey} and {@code allKeys} give
   * @param counts null until the keys are chosen
   * @param pending for {@code pendingResize()}, the layout that holds the unfinished resize
   * @param from the first period, if it is not the current one
   */
  record Wanted(
      OptionalInt count,
      @Nullable BucketCounts counts,
      @Nullable Layout pending,
      OptionalLong from,
      boolean copies) {}

  private DefaultResize(
      TableHandle<?> handle,
      OptionalInt count,
      @Nullable BucketCounts counts,
      @Nullable Layout pending) {
    this(
        handle,
        new Wanted(count, counts, pending, OptionalLong.empty(), true),
        pending != null,
        handle.runner());
  }

  static Resize to(TableHandle<?> handle, int count) {
    SaltDefinition.range(handle.open.table.name(), 0, count);
    return new DefaultResize(handle, OptionalInt.of(count), null, null);
  }

  static Resize asConfigured(TableHandle<?> handle) {
    return new DefaultResize(handle, OptionalInt.empty(), handle.open.described.counts(), null);
  }

  static Optional<Resize> pending(TableHandle<?> handle) {
    Table table = handle.open.table;
    handle.administer(table.catalog()::refresh);
    return Optional.of(table.layout())
        .filter(layout -> layout.resize() != null)
        .map(layout -> new DefaultResize(handle, OptionalInt.empty(), null, layout));
  }

  private Table table() {
    return handle.open.table;
  }

  @Override
  public Resize forKey(Object... key) {
    Key chosen = handle.open.key(key);
    BucketCounts earlier = wanted.counts();
    if (chosen.values().isEmpty()) {
      return allKeys();
    } else if (wanted.count().isEmpty() || (earlier != null && earlier.others().isPresent())) {
      throw hasKeys();
    }
    Map<Key, Integer> keys = new HashMap<>(earlier == null ? Map.of() : earlier.keys());
    keys.put(chosen, wanted.count().getAsInt());
    return withCounts(new BucketCounts(keys, OptionalInt.empty(), RangesByPeriod.ALWAYS));
  }

  @Override
  public Resize allKeys() {
    if (wanted.count().isEmpty() || wanted.counts() != null) {
      throw hasKeys();
    }
    return withCounts(new BucketCounts(Map.of(), wanted.count(), RangesByPeriod.ALWAYS));
  }

  private IllegalArgumentException hasKeys() {
    return table().refuse("this resize has its keys already. Choose them only once.");
  }

  private Resize withCounts(BucketCounts counts) {
    return with(new Wanted(wanted.count(), counts, null, wanted.from(), wanted.copies()));
  }

  private Resize with(Wanted other) {
    return new DefaultResize(handle, other, onlyClient, runner);
  }

  @Override
  public Resize from(Instant time) {
    requirePeriods("from(…)");
    return withFirstPeriod(
        table().timeline().periodAt(TimeValues.millis(table().name().given("the time", time))),
        true);
  }

  @Override
  public Resize fromNextPeriod() {
    requirePeriods("fromNextPeriod()");
    // The resizer chooses the period, at the moment when it proposes the change.
    return withFirstPeriod(Long.MAX_VALUE, false);
  }

  private void requirePeriods(String call) {
    if (table().structure().period().isEmpty()) {
      throw table().refuse("it has no periods, so a resize moves all rows. Remove " + call + ".");
    }
  }

  @Override
  public Resize allPeriods() {
    return withFirstPeriod(RangesByPeriod.ALWAYS, true);
  }

  private Resize withFirstPeriod(long period, boolean copies) {
    if (wanted.pending() != null) {
      throw table().refuse("a resize under way keeps its periods. Run it, or cancel it.");
    }
    return with(new Wanted(wanted.count(), wanted.counts(), null, OptionalLong.of(period), copies));
  }

  @Override
  public Resize noOtherClients() {
    return new DefaultResize(handle, wanted, true, runner);
  }

  @Override
  public Resize rowsPerSecond(int rows) {
    return new DefaultResize(handle, wanted, onlyClient, runner.atRate(rows));
  }

  @Override
  public Resize onProgress(Consumer<Job.Progress> listener) {
    return new DefaultResize(handle, wanted, onlyClient, runner.reportingTo(listener));
  }

  @Override
  public Resize assumeNoTtls() {
    return new DefaultResize(handle, wanted, onlyClient, runner.assumingNoTtls());
  }

  @Override
  public void run() {
    resize(false);
  }

  @Override
  public void cancel() {
    resize(true);
  }

  private void resize(boolean cancel) {
    refuseImpossible(table(), cancel);
    ResizeWork work = handle.resizeWork(runner);
    BucketCounts counts = wanted.counts();
    try {
      if (counts == null) {
        work.run(() -> work.resizer(new Resizer.Goal(null, wanted.pending(), cancel, null)));
      } else {
        ResizeRequest request =
            new ResizeRequest(counts, requester(), wanted.copies(), Set.of()).from(firstPeriod());
        work.run(() -> new ManualResize(work, request, cancel));
      }
    } catch (RuntimeException e) {
      throw PublicErrors.of(e);
    }
  }

  private ResizeRequest.Requester requester() {
    return wanted.count().isPresent()
        ? ResizeRequest.Requester.HAND
        : ResizeRequest.Requester.CONFIGURATION;
  }

  void refuseImpossible(Table table, boolean cancel) {
    if (table.structure().bucket().isEmpty()) {
      throw table.refuse("it has no bucket column. Create a table with one, and copyFrom this.");
    } else if (table.isRandom()) {
      throw table.refuse(
          "with random buckets, rows have no home to move to. Write them to a new table.");
    } else if (handle.open.settings.fixedLayout()) {
      throw table.refuse("its layout is fixed for this handle. Open it without fixedLayout().");
    } else if (wanted.counts() == null && wanted.count().isPresent()) {
      throw table.refuse("the resize has no keys. Add forKey(…) or allKeys().");
    } else if (wanted.counts() == null && wanted.pending() == null) {
      throw table.refuse("it was opened without a count. Declare buckets(…), or call resize(n).");
    } else if (!cancel && !onlyClient && table.layout().settings().adopted()) {
      throw table.refuse(
          "it had rows before Saltpan first opened it, and a client that computes its own buckets would lose sight of them. Once none is left, add noOtherClients().");
    }
  }

  private long firstPeriod() {
    return table().structure().period().isEmpty()
        ? RangesByPeriod.ALWAYS
        : wanted.from().orElseGet(table().timeline()::currentPeriod);
  }

  /** It holds no key's value, since it is likely to be logged. */
  @Override
  public String toString() {
    Layout pending = wanted.pending();
    if (pending != null) {
      ResizeState resize = pending.requireResize();
      return "%s resize of %s, in the phase %s"
          .formatted(
              resize.automatic() ? "an automatic" : "a",
              table().name(),
              resize.shownPhase().label());
    }
    OptionalInt count = wanted.count();
    return "a resize of %s to %s"
        .formatted(
            table().name(),
            count.isPresent() ? count.getAsInt() + " bucket(s)" : "its configured counts");
  }
}
