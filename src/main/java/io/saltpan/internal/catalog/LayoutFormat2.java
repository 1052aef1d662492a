package io.saltpan.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.layout.AutoResizeState;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.layout.StoredIndex;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.period.RowBounds;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;

/**
 * Reads and writes a layout in format 2: see docs/formats.md. All of it is text in one cell, so
 * that a replica has either the whole of a revision or none of it.
 */
record LayoutFormat2(Map<String, String> cell) {
  static Map<String, String> write(Layout layout) {
    LayoutFormat2 out = new LayoutFormat2(new TreeMap<>(layout.settings().bucketing()));
    LayoutSettings settings = layout.settings();
    out.put("revision", layout.revision());
    out.put("sequence", layout.sequence());
    out.put("table-id", settings.tableId());
    out.put("lease-ms", settings.lease().toMillis());
    out.put("skew-ms", settings.skew().toMillis());
    out.put("adopted", settings.adopted());
    out.put("upgrading", layout.format() == Layout.Format.UPGRADING);
    out.put("next-bucket", layout.nextBucket());
    out.put("rules", RuleText.of(layout.baseRanges().list()));
    if (settings.hasPeriods()) {
      out.putBounds(layout.bounds());
    }
    Optional.ofNullable(layout.ranking()).ifPresent(out::putRanking);
    Optional.ofNullable(layout.index()).ifPresent(out::putIndex);
    Optional.ofNullable(layout.resize())
        .ifPresent(resize -> out.putResize(resize, layout.baseRanges()));
    if (!layout.automatic().equals(AutoResizeState.NONE)) {
      out.putAutomatic(layout.automatic());
    }
    if (!layout.removed().list().isEmpty()) {
      out.put("removed-rules", RuleText.of(layout.removed()));
    }
    return out.cell;
  }

  /** Whether a cell is the layout of this table, and no instance of format 1 can be using it. */
  static boolean isCurrent(Map<String, String> cell, UUID tableId) {
    return tableId.toString().equals(cell.get("table-id")) && "false".equals(cell.get("upgrading"));
  }

  static Layout read(Map<String, String> cell) {
    LayoutFormat2 in = new LayoutFormat2(cell);
    Map<String, String> bucketing = new TreeMap<>(cell);
    bucketing.keySet().retainAll(LayoutSettings.STORED_SETTINGS);
    LayoutSettings settings =
        new LayoutSettings(
            UUID.fromString(in.get("table-id")),
            bucketing,
            Duration.ofMillis(in.number("lease-ms")),
            Duration.ofMillis(in.number("skew-ms")),
            in.flag("adopted"));
    BucketMap ranges = BucketMap.of(RuleText.rules(in.get("rules")));
    return new Layout(
        UUID.fromString(in.get("revision")),
        in.number("sequence"),
        in.flag("upgrading") ? Layout.Format.UPGRADING : Layout.Format.CURRENT,
        settings,
        settings.hasPeriods() ? in.bounds() : StoredBounds.NONE,
        cell.containsKey("ranking-column") ? in.ranking() : null,
        cell.containsKey("index-id") ? in.index() : null,
        ranges,
        in.number("next-bucket"),
        cell.containsKey("move-phase") ? in.resize(ranges) : null,
        cell.containsKey("auto-keys") ? in.automatic() : AutoResizeState.NONE,
        RuleText.removed(cell.getOrDefault("removed-rules", "")));
  }

  private void putBounds(StoredBounds bounds) {
    put("bounds-searched", text(bounds.searched()));
    put("bounds-writable", text(bounds.writable()));
    put("bounds-earliest", bounds.earliest());
    put("bounds-relied-on", bounds.reliedOn());
    put("bounds-complete", bounds.complete());
    put("bounds-narrowings", bounds.narrowings());
  }

  private StoredBounds bounds() {
    return new StoredBounds(
        rowBounds(get("bounds-searched")),
        rowBounds(get("bounds-writable")),
        number("bounds-earliest"),
        flag("bounds-relied-on"),
        flag("bounds-complete"),
        Math.toIntExact(number("bounds-narrowings")));
  }

  private void putRanking(StoredRanking ranking) {
    put("ranking-column", ranking.definition().column());
    put("ranking-lowest-first", ranking.definition().lowestFirst());
    put("ranking-added-at", ranking.addedAt());
    put("ranking-unmarked-until", ranking.unmarkedUntil());
  }

  private StoredRanking ranking() {
    return new StoredRanking(
        new RankingDefinition(get("ranking-column"), flag("ranking-lowest-first")),
        number("ranking-added-at"),
        number("ranking-unmarked-until"));
  }

  private void putIndex(StoredIndex index) {
    put("index-id", index.id());
    put("index-state", index.state().name().toLowerCase(Locale.ROOT));
  }

  private StoredIndex index() {
    return new StoredIndex(
        UUID.fromString(get("index-id")),
        StoredIndex.State.valueOf(get("index-state").toUpperCase(Locale.ROOT)));
  }

  private void putResize(ResizeState resize, BucketMap base) {
    put("move-phase", resize.phase().label());
    put("move-target", RuleText.of(resize.target().changesFrom(base)));
    put("move-fence", resize.fence());
    put("move-first-bucket", resize.firstBucket());
    put("move-from-period", resize.from());
    put("move-automatic", resize.automatic());
  }

  private ResizeState resize(BucketMap base) {
    return new ResizeState(
        ResizeState.Phase.labelled(get("move-phase")),
        base.withChanges(RuleText.rules(get("move-target"))),
        number("move-fence"),
        Math.toIntExact(number("move-first-bucket")),
        number("move-from-period"),
        flag("move-automatic"));
  }

  private void putAutomatic(AutoResizeState automatic) {
    put("auto-watched", automatic.watched());
    put("auto-paused", automatic.paused());
    put("auto-keys", RuleText.of(automatic.changedAt()));
  }

  private AutoResizeState automatic() {
    return new AutoResizeState(
        flag("auto-watched"), flag("auto-paused"), RuleText.times(get("auto-keys")));
  }

  private static String text(RowBounds bounds) {
    return RuleText.spaced(
        bounds.keptFrom(), bounds.expiringFrom(), bounds.retention(), bounds.ahead());
  }

  private static RowBounds rowBounds(String text) {
    long[] numbers = Arrays.stream(text.split(" ", -1)).mapToLong(Long::parseLong).toArray();
    return new RowBounds(numbers[0], numbers[1], numbers[2], numbers[3]);
  }

  private void put(String name, Object value) {
    cell.put(name, value.toString());
  }

  private String get(String name) {
    return requireNonNull(cell.get(name));
  }

  private long number(String name) {
    return Long.parseLong(get(name));
  }

  private boolean flag(String name) {
    return Boolean.parseBoolean(get(name));
  }
}
