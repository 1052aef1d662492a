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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds a table's stored layout, or seeds it, and refuses a description that would hide rows. It
 * keeps one lease per table, however often that is opened.
 */
public final class LayoutOpener {
  private static final Logger LOG = LoggerFactory.getLogger(LayoutOpener.class);
  private static final int FIRST_SAMPLE = 256;
  private static final int LATER_SAMPLE = 32;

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
      refuseOtherStored(table, store);
      refuseMisfit(table, new Sample(session, table, FIRST_SAMPLE));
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
        "%s: cannot read or store its layout, which needs a quorum of replicas. Open it again once they are up."
            .formatted(table.name()),
        contended,
        false);
  }

  private static Optional<Layout> find(Table table, LayoutTable store) {
    return store.find(LOCAL_QUORUM).filter(layout -> isOf(table, layout));
  }

  private Layouts serve(Table table, LayoutTable store, Layout stored) {
    refuseOtherBucketing(table, stored.terms());
    refuseLostRows(table, stored);
    if (table.shape().bucket().isEmpty() || table.isRandom()) {
      return new Layouts.Fixed(stored, Optional.of(store));
    }
    declare(table.timeline(), store.notes());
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
    Sample sample = new Sample(session, table, FIRST_SAMPLE);
    stagger(attempt);
    boolean fetch = attempt >= FETCHING_ATTEMPT;
    Layout before = store.find(fetch ? SERIAL : LOCAL_QUORUM).orElse(null);
    if (before != null && isOf(table, before)) {
      if (fetch && find(table, store).isEmpty()) {
        store.replace(before, before, LOCAL_QUORUM, false);
      }
      return;
    }
    Terms own = table.layout().terms();
    if (before != null
        && !sample.isEmpty()
        && before.terms().bucketing().equals(own.bucketing())
        && sample.misfit(before).isEmpty()) {
      // A new id, and rows where the old layout has them: the table was restored from a backup.
      Terms kept = own.withAdopted(before.terms().adopted());
      store.replace(before, before.withTerms(kept), LOCAL_QUORUM, false);
      return;
    }
    refuseMisfit(table, sample);
    Layout seed = table.layout().withTerms(own.withAdopted(!sample.isEmpty()));
    store.replace(before, seed, LOCAL_QUORUM, before != null);
  }

  /**
   * Keeps instances that start together from contending for long. The driver cannot decode the
   * timeout of a compare-and-set, and closes the connection that brought it.
   */
  private static void stagger(int attempt) {
    long most = STAGGER.toNanos() << Math.min(attempt, 5);
    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(most));
  }

  private static void refuseMisfit(Table table, Sample sample) {
    Optional<String> misfit = sample.misfit(table.layout());
    if (misfit.isPresent()) {
      throw table
          .name()
          .refuse(
              "its rows were not written this way: %s. Declare the count, salt and periods that they were written with."
                  .formatted(misfit.get()));
    }
  }

  /** Catches rows that were restored without the layout that they were written under. */
  private void refuseLostRows(Table table, Layout stored) {
    Optional<String> lost;
    try {
      lost = new Sample(session, table, LATER_SAMPLE).lostKey(stored);
    } catch (DriverException e) {
      // A role that only writes, or one range that is down, must not keep a service from starting.
      LOG.info("{}: its rows were not sampled: {}", table.name(), e.getClass().getSimpleName());
      return;
    }
    if (lost.isPresent()) {
      throw table
          .name()
          .refuse(
              "its rows do not match its stored layout: %s. After a restore, restore its row of saltpan_layouts from the same backup, or delete that row to start from the configuration."
                  .formatted(lost.get()));
    }
  }

  private static void refuseOtherBucketing(Table table, Terms stored) {
    Map<String, String> given = table.layout().terms().bucketing();
    Set<String> settings = new TreeSet<>(given.keySet());
    settings.addAll(stored.bucketing().keySet());
    for (String setting : settings) {
      String was = stored.bucketing().getOrDefault(setting, "none");
      String is = given.getOrDefault(setting, "none");
      if (!was.equals(is)) {
        throw table
            .name()
            .refuse(
                "its rows were written with %s = %s, so %s would hide them. Declare it as it was, or copy the rows to a new table."
                    .formatted(setting, was, is));
      }
    }
  }

  private static void refuseOtherStored(Table table, LayoutTable store) {
    Layout stored;
    try {
      stored = store.exists() ? store.find(LOCAL_QUORUM).orElse(null) : null;
    } catch (UnauthorizedException e) {
      return;
    }
    if (stored != null && isOf(table, stored)) {
      refuseOtherBucketing(table, stored.terms());
      if (stored.move() != null || !stored.rules().equals(table.layout().rules())) {
        throw table
            .name()
            .refuse(
                "its stored layout has other buckets than these. Open it without fixedLayout().");
      }
    }
  }

  /** Tells any future mover how this instance dates and expires its rows. */
  private static void declare(Timeline timeline, Notes notes) {
    Set<String> known = notes.read(LOCAL_QUORUM).keySet();
    List<String> own = new ArrayList<>(List.of(Notes.MAX_AHEAD + timeline.maxAhead().toMillis()));
    timeline.retention().ifPresent(kept -> own.add(Notes.RETENTION + kept.toMillis()));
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
