package io.saltpan.internal.inspect;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.TableLayout;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.ValueText;
import io.saltpan.internal.index.IndexTable;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.layout.StoredIndex;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.PeriodGrid;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.period.StoredPeriods;
import io.saltpan.internal.resize.ResizeCopy;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Turns a stored layout into the user's {@link TableLayout}. It needs no open table, so it also
 * serves one whose bucket function or periods are only in some service's code.
 */
public final class LayoutReader {
  private static final List<String> SHOWN_SETTINGS =
      List.of(
          "bucket-column",
          "salt",
          "spread-by",
          "period-column",
          "time-column",
          "period",
          "time-zone",
          "period-format",
          "time-format");

  private final CqlSession session;
  private final Layout layout;
  private final KeyStructure structure;
  private final Codecs codecs;
  private final @Nullable PeriodGrid periods;

  public LayoutReader(CqlSession session, TableSchema schema, Layout layout) {
    Map<String, String> stored = layout.settings().bucketing();
    this.session = session;
    this.layout = layout;
    this.structure =
        KeyStructure.of(
            schema,
            Optional.ofNullable(stored.get("bucket-column")),
            Optional.ofNullable(stored.get("period-column")));
    this.codecs = new Codecs(schema.name(), session.getContext());
    this.periods =
        layout.settings().hasPeriods() ? new PeriodGrid(StoredPeriods.parse(stored)) : null;
  }

  public KeyStructure structure() {
    return structure;
  }

  /** Blocks. */
  public TableLayout read() {
    SchemaSnapshot schema = SchemaSnapshot.read(session, structure.schema(), null);
    ResizeState resize = layout.resize();
    boolean namesKeys =
        !layout.baseRanges().keys().isEmpty()
            || (resize != null && !resize.target().keys().isEmpty());
    if (namesKeys && schema.firstHidden(structure.key()).isPresent()) {
      throw structure.refuse(
          "its layout names keys that are masked for this role. " + schema.unmaskAdvice());
    }
    List<String> sideTables = new ArrayList<>();
    schema
        .ranking()
        .ifPresent(
            ranking -> sideTables.add(RankingDefinition.sideTableOf(structure.name()).toString()));
    if (schema.takesAdds()) {
      sideTables.add(RankingDefinition.addsTableOf(structure.name()).toString());
    }
    if (layout.index() != null) {
      sideTables.add(new IndexTable(structure.schema()).name().toString());
    }
    return new TableLayout(
        structure.name().toString(),
        layout.format() == Layout.Format.FIRST ? 1 : 2,
        settings(schema.ranking()),
        counts(layout.reading().list()),
        List.copyOf(sideTables),
        Optional.ofNullable(resize).map(this::move));
  }

  private Map<String, String> settings(Optional<RankingDefinition> ranking) {
    Map<String, String> stored = layout.settings().bucketing();
    Map<String, String> settings = new LinkedHashMap<>();
    SHOWN_SETTINGS.stream()
        .filter(stored::containsKey)
        .forEach(name -> settings.put(name, stored.get(name)));
    if (periods != null) {
      RowBounds bounds = layout.bounds().searched();
      settings.put(
          "oldest-rows",
          layout.bounds().reliedOn() && !layout.bounds().isUnbounded()
              ? oldestRows(bounds)
              : "not declared");
      settings.put("max-ahead", Duration.ofMillis(bounds.ahead()).toString());
    }
    ranking.ifPresent(
        by ->
            settings.put(
                "ranking",
                by.column() + (by.lowestFirst() ? ", lowest first" : ", highest first")));
    StoredIndex index = layout.index();
    if (index != null) {
      settings.put("period-index", index.state().name().toLowerCase(Locale.ROOT));
    }
    if (layout.automatic().paused() || layout.automatic().watched()) {
      settings.put("auto-resize", layout.automatic().paused() ? "paused" : "not paused");
    }
    settings.put("adopted", Boolean.toString(layout.settings().adopted()));
    settings.put("lease", layout.settings().lease().toString());
    return Collections.unmodifiableMap(settings);
  }

  private static String oldestRows(RowBounds bounds) {
    return bounds.keptFrom() == RowBounds.NO_ROWS
        ? "a retention of " + Duration.ofMillis(bounds.retention())
        : "from " + Instant.ofEpochMilli(bounds.oldestAt(System.currentTimeMillis()));
  }

  private TableLayout.Move move(ResizeState resize) {
    BucketMap base = layout.baseRanges();
    List<BucketMap.Rule> changes =
        resize.target().changesFrom(base).stream()
            .filter(rule -> rule.key() != null || !base.usual().equals(resize.target().usual()))
            .toList();
    // A resize stalls while replicas are down, which is when people look at it.
    long copied =
        ResizeCopy.rowsCopied(
            Futures.await(new LayoutTable(session, structure.name()).readFromAnyReplica()), resize);
    return new TableLayout.Move(
        resize.shownPhase().label(), resize.automatic(), copied, counts(changes));
  }

  private List<TableLayout.KeyBuckets> counts(List<BucketMap.Rule> rules) {
    // The sort is stable, and each key's rules are in the order of their periods.
    return rules.stream()
        .map(this::count)
        .sorted(
            Comparator.comparing((TableLayout.KeyBuckets count) -> count.key().isPresent())
                .thenComparing(count -> count.key().map(ValueText::ofKey).orElse("")))
        .toList();
  }

  private TableLayout.KeyBuckets count(BucketMap.Rule rule) {
    Optional<Key> key = Optional.ofNullable(rule.key());
    return new TableLayout.KeyBuckets(
        key.map(own -> codecs.decodeKey(structure.key(), own.values())),
        periods == null || rule.fromPeriod() == RangesByPeriod.ALWAYS
            ? Optional.empty()
            : Optional.of(periods.start(rule.fromPeriod()).toInstant()),
        rule.range().count(),
        rule.range().first(),
        key.filter(layout.automatic().changedAt()::containsKey).isPresent());
  }
}
