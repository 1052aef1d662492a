package io.saltpan.internal.table;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.catalog.LayoutStore;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.catalog.LeaseRenewer;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.catalog.SchemaWatcher;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.catalog.TableLayoutStore;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.index.PeriodIndex;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens tables: reads a table's stored layout or stores its first, and refuses a definition that
 * would hide rows. It keeps one {@link TableCatalog} for each table, until that is dropped.
 */
public final class TableOpener {
  private static final Logger LOG = LoggerFactory.getLogger(TableOpener.class);

  /**
   * A table that is being opened.
   *
   * @param counts the bucket counts asked for, or null if they were left to the stored layout
   * @param bucketing the user's definition, in the form in which it is stored
   */
  public record Described(
      Table table, @Nullable BucketCounts counts, Map<String, String> bucketing) {}

  private record OpenCatalog(TableCatalog catalog, SchemaWatcher watcher, PeriodIndex index) {
    LayoutSettings settings() {
      return catalog.layout().settings();
    }
  }

  private final CqlSession session;
  private final ThreadPools threads;
  private final Clock clock;
  private final Duration lease;
  private final Duration skew;
  private final Consumer<TableName> onDropped;
  private final Map<TableName, OpenCatalog> catalogs = new ConcurrentHashMap<>();

  /** The lease and the skew are for tables that have no stored definition yet. */
  public TableOpener(
      RequestEngine engine,
      Clock clock,
      Duration lease,
      Duration skew,
      Consumer<TableName> onDropped) {
    this.session = engine.session();
    this.threads = engine.threads();
    this.clock = clock;
    this.lease = lease;
    this.skew = skew;
    this.onDropped = onDropped;
  }

  /**
   * Opens a table. Blocks.
   *
   * @param preparation makes the result, or refuses the table, before anything is stored
   * @param beforeSeeding runs if this open is about to store the table's first definition
   */
  public <R> R open(
      TableName name,
      TableDefinition requested,
      Function<Described, R> preparation,
      Consumer<Table> beforeSeeding) {
    try {
      return readSchemaAndOpen(name, requested, preparation, beforeSeeding);
    } catch (DriverException e) {
      if (!(e instanceof InvalidQueryException) && !ServerRefusal.isHalfCreated(e)) {
        throw e;
      }
      // One node lists the table, but if it was just created, another may not have it yet.
      TableCreator.awaitOnEveryNode(session, name);
      return readSchemaAndOpen(name, requested, preparation, beforeSeeding);
    }
  }

  private <R> R readSchemaAndOpen(
      TableName name,
      TableDefinition requested,
      Function<Described, R> preparation,
      Consumer<Table> beforeSeeding) {
    TableSchema schema = SchemaReader.read(session, name);
    OpenCatalog known = catalogs.get(name);
    if (known != null && !known.settings().tableId().equals(schema.id())) {
      known.watcher().markReplaced();
      forget(name, known.watcher());
    }

    try {
      return LayoutEditor.persist(
          name,
          Clocks.SYSTEM,
          attempts -> tryOpen(schema, requested, preparation, beforeSeeding, attempts));
    } catch (DriverException e) {
      if (!LayoutEditor.isTransient(e)) {
        throw e;
      }
      throw new SaltpanException(
          "%s: cannot read or store its layout. That needs LOCAL_QUORUM on saltpan_layouts, or one replica once the layout is stored in format 2. Open it again once that is mended: %s"
              .formatted(name, e.getClass().getSimpleName()),
          e,
          false);
    }
  }

  /** One attempt of {@link #open}. Returns nothing if another instance stored a layout first. */
  private <R> Optional<R> tryOpen(
      TableSchema schema,
      TableDefinition requested,
      Function<Described, R> preparation,
      Consumer<Table> beforeSeeding,
      int attempts) {
    TableName name = schema.name();
    LayoutTable row = new LayoutTable(session, name);
    Layout stored = row.findIfCreated(schema.id()).orElse(null);
    TableDefinition definition =
        stored == null ? requested : requested.completedFrom(stored.settings().bucketing());
    KeyStructure structure = definition.structureOf(schema);
    Codecs codecs = new Codecs(name, session.getContext());
    Salt salt = definition.saltOf(structure, codecs);
    Timeline timeline = definition.timelineOf(structure, codecs, clock);
    Map<Key, Integer> keyCounts = definition.countsByKey(structure, codecs);
    LayoutSettings settings =
        new LayoutSettings(
            schema.id(), definition.describe(structure, salt, timeline), lease, skew, false);
    if (stored != null) {
      LayoutValidator.checkSameBucketing(name, settings, stored.settings(), row);
      timeline.requireSameLabels(stored.settings().bucketing());
    }
    Layout described =
        Layout.seed(
            settings, StoredBounds.NONE, BucketMap.seed(definition.firstRange(), keyCounts));
    OpenCatalog known = catalogs.get(name);
    OpenCatalog own =
        stored == null
            ? findOrCreateCatalog(structure, row, described, null)
            : findOrCreateCatalog(structure, row, stored, known);
    Table table = new Table(structure, salt, timeline, own.catalog(), own.index());
    BucketCounts counts =
        requested.salt() == null
            ? null
            : new BucketCounts(
                keyCounts, OptionalInt.of(definition.firstRange().count()), RangesByPeriod.ALWAYS);
    R prepared = preparation.apply(new Described(table, counts, settings.bucketing()));

    Optional<Layout> first = Optional.ofNullable(stored);
    if (stored == null) {
      row.createIfMissing();
      first =
          new LayoutSeeder(session, table, row, definition.periodIndex(), beforeSeeding)
              .seed(described, attempts);
    }
    if (first.isEmpty()) {
      return Optional.empty();
    }
    own.catalog().refresh(first.get());
    Futures.await(own.catalog().lease());
    // Format 1 cannot store what the sample of a restored table has shown.
    if (stored != null || table.layout().format() == Layout.Format.FIRST) {
      LayoutValidator.checkStoredLayoutFitsRows(session, table, definition.firstRange().first());
    }
    if (!register(name, known, own)) {
      // What was prepared is tied to this catalog, so prepare it again on the registered one.
      return Optional.of(open(name, requested, preparation, beforeSeeding));
    }
    relyOnLowerBound(table);
    logDifferences(table, counts);
    if (definition.periodIndex() && !table.periodIndex().isUsable(table.layout())) {
      LOG.warn(
          "{}: its period index is not complete, so reads search every period. Run indexPeriods() once.",
          name);
    }
    timeline
        .comingProblem(table.layout().bounds().searched())
        .ifPresent(
            problem ->
                LOG.warn(
                    "{}: its periods will not last: {}. Reads and writes that this affects will be refused. Plan a copy to a table with other periods.",
                    name,
                    problem));
    return Optional.of(prepared);
  }

  /** The known catalog if it still serves this table, or else a new one, not yet renewed. */
  private OpenCatalog findOrCreateCatalog(
      KeyStructure structure, LayoutTable row, Layout seen, @Nullable OpenCatalog known) {
    TableName name = structure.name();
    SchemaSnapshot snapshot = SchemaSnapshot.read(session, structure.schema(), null);
    Optional<String> problem = SchemaWatcher.maskProblem(structure, snapshot);
    if (problem.isPresent()) {
      throw name.refuse(problem.get());
    }
    if (known != null && known.settings().describeSameTable(seen.settings())) {
      if (seen.isOlderThan(known.catalog().layout())) {
        // A renewal finds out whether a replica lags, or the row was restored from a backup.
        Futures.await(known.catalog().renewAnew().handle((lease, error) -> true));
      }
      Futures.await(known.watcher().check());
      if (known.watcher().problem() == null) {
        return known;
      }
    }
    SchemaWatcher watcher =
        new SchemaWatcher(
            session, structure, snapshot, threads.blocking(), dropped -> forget(name, dropped));
    LayoutStore store =
        new TableLayoutStore(name, row, seen.settings(), watcher, threads.workers());
    TableCatalog catalog =
        new TableCatalog(name, seen, store, row, watcher, Clocks.SYSTEM, threads.blocking());
    return new OpenCatalog(catalog, watcher, new PeriodIndex(structure.schema()));
  }

  /** Shares and renews a catalog in place of {@code known}, unless another open replaced that. */
  private boolean register(TableName name, @Nullable OpenCatalog known, OpenCatalog own) {
    if (known == null
        ? catalogs.putIfAbsent(name, own) != null
        : !catalogs.replace(name, known, own)) {
      return false;
    }
    if (known != null && !known.settings().describeSameTable(own.settings())) {
      known.watcher().markReplaced();
    }
    if (!own.equals(known)) {
      new LeaseRenewer(name, own.catalog(), own.watcher(), threads).start();
    }
    return true;
  }

  private void forget(TableName name, SchemaWatcher watcher) {
    OpenCatalog known = catalogs.get(name);
    if (known != null && known.watcher().equals(watcher) && catalogs.remove(name, known)) {

      onDropped.accept(name);
    }
  }

  /**
   * Tells writers that queries are going to start at the stored lower bound.
   *
   * <p>This needs no confirmation. A writer that lags can write no further back than those queries
   * look without changing the layout, and then sees this. Where no lower bound was stored, it can,
   * but then the bounds do not count as complete until {@code fitBounds()} has confirmed them.
   */
  private static void relyOnLowerBound(Table table) {
    Layout layout = table.layout();
    long earliest = table.timeline().earliestMillis();
    if (!table.timeline().hasPeriods()
        || !table.bounds().declaresLowerBound()
        || layout.bounds().reliedOnFrom(earliest).equals(layout.bounds())) {
      return;
    }
    TableCatalog catalog = table.catalog();
    try {
      if (layout.format() == Layout.Format.FIRST) {
        Futures.await(catalog.notes().put(new Note(Note.EARLIEST + earliest, 0)));
        catalog.refresh();
      } else {
        catalog.refresh(
            catalog
                .editor()
                .update(latest -> latest.withBounds(latest.bounds().reliedOnFrom(earliest))));
      }
    } catch (SaltpanException | DriverException e) {
      // Queries with a bound of their own work all the same, and the others say what to do.
      LOG.warn("{}: cannot store that it has a lower bound: {}", table.name(), e.getMessage());
    }
  }

  /** Logs where the stored layout overrules the user's definition. */
  private void logDifferences(Table table, @Nullable BucketCounts counts) {
    Layout stored = table.layout();
    long period = table.timeline().currentPeriod();
    if (counts != null) {
      int usual = stored.reading().usual().at(period).count();
      long keys =
          counts.keys().entrySet().stream()
              .filter(own -> stored.read(own.getKey(), period).count() != own.getValue())
              .count();
      List<String> differences = new ArrayList<>();
      int configured = counts.others().orElseThrow();
      if (usual != configured) {
        differences.add("has " + usual + " bucket(s) where the configuration has " + configured);
      }
      if (keys > 0) {
        differences.add("has another count for " + keys + " configured key(s)");
      }
      if (!differences.isEmpty()) {
        LOG.warn(
            "{}: the stored layout, which stays in use, {}. To apply the configuration, call resizeAsConfigured().run().",
            table.name(),
            String.join(", and ", differences));
      }
    }
    LayoutSettings settings = stored.settings();
    if (settings.lease().toMillis() != lease.toMillis()
        || settings.skew().toMillis() != skew.toMillis()) {
      LOG.info(
          "{}: uses its stored lease {} and clock skew {}",
          table.name(),
          settings.lease(),
          settings.skew());
    }
  }
}
