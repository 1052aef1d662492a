package io.saltpan.internal.layout;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.servererrors.QueryConsistencyException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.request.Door;
import io.saltpan.internal.request.Fault;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Threads;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Finds a table's stored layout, or seeds it, and refuses a description that would hide rows. It
 * keeps one lease per table, however often that is opened.
 */
public final class LayoutOpener {
  private static final Duration PATIENCE = Duration.ofSeconds(15);
  private static final Duration STAGGER = Duration.ofMillis(40);

  /** By then, a layout that another data centre stored is not just slow to arrive. */
  private static final int FETCHING_ATTEMPT = 4;

  private final CqlSession session;
  private final Threads threads;
  private final Map<TableName, LeasedLayouts> leased = new ConcurrentHashMap<>();

  public LayoutOpener(Door door) {
    this.session = door.session();
    this.threads = door.threads();
  }

  /** Opens a table whose layout is so far only the configured one. Blocks. */
  public Layouts open(Table table, boolean fixed) {
    Layout configured = table.layout();
    Shape shape = table.shape();
    if (shape.hidden().isEmpty()) {
      return new Layouts.Fixed(configured, Optional.empty());
    }
    LayoutTable store =
        new LayoutTable(session, table.name(), configured.terms(), threads.workers());
    if (fixed) {
      refuseStored(table, store);
      Fit.ofDescription(table, Fit.sample(session, table));
      return new Layouts.Fixed(configured, Optional.empty());
    }
    store.createIfMissing();
    DriverException contended = null;
    long end = System.nanoTime() + PATIENCE.toNanos();
    for (int attempt = 0; System.nanoTime() - end < 0 || attempt < 2; attempt++) {
      try {
        Optional<Layout> stored = find(table, store);
        if (stored.isPresent()) {
          return serve(table, store, stored.get());
        }
        seed(table, store, attempt);
      } catch (DriverException e) {
        // A replica in another data centre fails requests until it has heard of the new table.
        if (!Fault.mayPass(e) && !(e instanceof QueryConsistencyException)) {
          throw e;
        }
        contended = e;
        stagger(attempt);
      }
    }
    throw new SaltpanException(
        "%s: cannot sample its rows or store its layout, which needs a quorum of replicas. Open it again once that is mended: %s"
            .formatted(
                table.name(),
                contended == null
                    ? "others kept changing it"
                    : contended.getClass().getSimpleName()),
        contended,
        false);
  }

  private static Optional<Layout> find(Table table, LayoutTable store) {
    return store.find(LOCAL_QUORUM).filter(layout -> isOf(table, layout));
  }

  private Layouts serve(Table table, LayoutTable store, Layout stored) {
    Fit.ofBucketing(table, stored.terms());
    Fit.ofStored(session, table, stored);
    declare(table.timeline(), store.notes());
    if (table.shape().bucket().isEmpty() || table.isRandom()) {
      return new Layouts.Fixed(stored, Optional.of(store));
    }
    return lease(store, stored);
  }

  /** The notes on a table that Saltpan keeps beside an open one. Blocks. */
  public Notes notesOn(TableName own, Table beside) {
    LayoutTable store = new LayoutTable(session, own, beside.layout().terms(), threads.workers());
    store.createIfMissing();
    return store.notes();
  }

  private Layouts lease(LayoutTable store, Layout stored) {
    LeasedLayouts layouts =
        leased.compute(
            store.table(),
            (name, known) -> {
              if (known != null && store.isFor(known.latest().terms())) {
                return known;
              } else if (known != null) {
                known.retire();
              }
              return new LeasedLayouts(store, stored, threads);
            });
    layouts.refresh();
    Futures.await(layouts.acquire());
    return layouts;
  }

  private static boolean isOf(Table table, Layout layout) {
    return layout.terms().tableId().equals(table.shape().schema().id());
  }

  /**
   * Stores a layout for a table that has none under its present id, unless another instance does.
   */
  private void seed(Table table, LayoutTable store, int attempt) {
    // Sampled first: rows seen before the layout is stored cannot have been written under it.
    Sample sample = Fit.sample(session, table);
    stagger(attempt);
    boolean fetch = attempt >= FETCHING_ATTEMPT;
    Layout before = store.find(fetch ? SERIAL : LOCAL_QUORUM).orElse(null);
    if (before != null && isOf(table, before)) {
      if (fetch && find(table, store).isEmpty()) {
        store.replace(before, before, LOCAL_QUORUM);
      }
      return;
    }
    Terms own = table.layout().terms();
    if (before != null
        && !sample.isEmpty()
        && before.terms().bucketing().equals(own.bucketing())
        && before.move() == null
        && sample.withResizedKeys(before).misfit(before).isEmpty()) {
      // A new id, and rows where the old layout has them: the table was restored from a backup.
      Terms kept = own.withAdopted(before.terms().adopted());
      store.replace(before, before.withTerms(kept), LOCAL_QUORUM);
      return;
    }
    Fit.ofDescription(table, sample);
    Layout seed = table.layout().withTerms(own.withAdopted(!sample.isEmpty()));
    store.replace(before, seed, LOCAL_QUORUM);
  }

  /**
   * Keeps instances that start together from contending for long. The driver cannot decode the
   * timeout of a compare-and-set, and closes the connection that brought it.
   */
  private static void stagger(int attempt) {
    long most = STAGGER.toNanos() << Math.min(attempt, 5);
    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(most));
  }

  /** A resize by another instance would leave this one reading and writing the old buckets. */
  private static void refuseStored(Table table, LayoutTable store) {
    boolean stored;
    try {
      stored = store.exists() && find(table, store).isPresent();
    } catch (UnauthorizedException e) {
      return;
    }
    if (stored) {
      throw table
          .name()
          .refuse(
              "it has a stored layout, which others may change. Open it without fixedLayout().");
    }
  }

  /**
   * Tells others how this instance dates and expires its rows, and learns how far ahead they do.
   */
  private static void declare(Timeline timeline, Notes notes) {
    Set<String> known = notes.read(LOCAL_QUORUM).keySet();
    Notes.numbers(known, Notes.MAX_AHEAD).forEach(timeline::lookAhead);
    List<String> own =
        List.of(
            Notes.MAX_AHEAD + timeline.maxAhead().toMillis(),
            Notes.RETENTION + timeline.retention().map(Duration::toMillis).orElse(0L));
    for (String note : own) {
      if (!known.contains(note)) {
        try {
          Futures.await(notes.put(note, List.of()));
        } catch (UnauthorizedException e) {
          // A role that only reads writes no rows to declare.
          return;
        }
      }
    }
  }
}
