package io.saltpan.internal.catalog;

import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.servererrors.QueryConsistencyException;
import io.saltpan.OverloadException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;

/**
 * Changes a stored layout by compare-and-set, waiting for other instances where needed. Blocks.
 *
 * <p>Other instances keep using the old layout until their leases lapse (see {@link LeaseKeeper}),
 * so a {@link LayoutEdit} takes three steps. It is <em>announced</em> in a form that is safe beside
 * the old layout. The editor then reads the layout from all replicas and waits for one lease, after
 * which every working instance knows of it. Then it is <em>settled</em>, and may be acted on. Each
 * step starts from the latest stored layout, so concurrent editors lose none of each other's
 * changes, and an interrupted edit can be made again.
 *
 * <p>Until a revision has been read from all replicas, an instance may go on renewing its lease on
 * an older one for any length of time, from a replica that lags. So whoever needs the others to
 * know of a change calls {@link #awaitLeaseExpiry}. A change that is stored without that has to be
 * safe beside every revision since the last confirmed one, and says why it is.
 */
public record LayoutEditor(TableName table, LayoutStore store, Clocks clocks) {
  private static final Duration RETRY_TIME = Duration.ofSeconds(10);
  private static final Duration FIRST_BACKOFF = Duration.ofMillis(40);

  /**
   * Makes an edit, and returns once it may be acted on. Instances that know only format 1 would
   * ignore it, so it raises the format, which stops them within the same wait.
   */
  public Layout apply(LayoutEdit edit) {
    Layout layout = announce(edit);
    boolean waited = false;
    while (!edit.isSettled(layout) || layout.format() != Layout.Format.CURRENT) {
      Layout known = awaitLeaseExpiry();
      waited = true;
      layout =
          update(
              latest ->
                  edit.announce(edit.settle(latest, known, clocks.micros()))
                      .withFormat(Layout.Format.CURRENT));
    }
    // Not for safety: an instance that is left with one replica could not take the last step again.
    return waited ? confirm() : layout;
  }

  /** Takes only the first step of an edit. */
  public Layout announce(LayoutEdit edit) {
    return update(
        latest -> {
          if (latest.format() != Layout.Format.FIRST) {
            return edit.announce(latest);
          }
          // Format 2 stops older instances for good, so first check that all replicas answer.
          Layout unused = store.confirm();
          return edit.announce(latest.withFormat(Layout.Format.UPGRADING));
        });
  }

  /** Waits until no instance can act on a layout older than the one returned. */
  public Layout awaitLeaseExpiry() {
    Layout known = confirm();
    clocks.sleep(known.settings().outlastingLease());
    return known;
  }

  /** Brings the latest layout to every replica, and returns it. */
  public Layout confirm() {
    return persist(table, clocks, attempt -> Optional.of(store.confirm()));
  }

  /** Stores the function's result, unless that is its argument, and returns the stored layout. */
  public Layout update(UnaryOperator<Layout> change) {
    return persist(
        table,
        clocks,
        attempt -> {
          Layout latest = store.latest();
          Layout next = change.apply(latest);
          return next.revision().equals(latest.revision()) || store.replace(latest, next)
              ? Optional.of(next)
              : Optional.empty();
        });
  }

  /** Repeats an attempt that returns nothing (contention) or fails transiently, for a while. */
  public static <T> T persist(TableName table, Clocks clocks, IntFunction<Optional<T>> attempt) {
    long end = clocks.nanos() + RETRY_TIME.toNanos();
    for (int attempts = 1; ; attempts++) {
      RuntimeException failure;
      try {
        Optional<T> result = attempt.apply(attempts);
        if (result.isPresent()) {
          return result.get();
        }
        failure = new OverloadException(table + ": others kept changing its layout.", null, false);
      } catch (DriverException | SaltpanException e) {
        if (!isTransient(e)) {
          throw e;
        }
        failure = e;
      }
      if (attempts > 1 && clocks.nanos() - end > 0) {
        throw failure;
      }
      backOff(clocks, attempts);
    }
  }

  /** Whether to retry. A replica in another data centre fails until it has heard of a new table. */
  public static boolean isTransient(RuntimeException error) {
    return ErrorKind.mayPass(error)
        || error instanceof QueryConsistencyException
        || ServerRefusal.isHalfCreated(error);
  }

  /**
   * Waits a random, growing time. Contention makes a compare-and-set time out, and the driver,
   * which cannot decode that error, closes the connection.
   */
  public static void backOff(Clocks clocks, int attempts) {
    clocks.sleepUpTo(FIRST_BACKOFF.multipliedBy(1L << Math.min(attempts, 5)));
  }
}
