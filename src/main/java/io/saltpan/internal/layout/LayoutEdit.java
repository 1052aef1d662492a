package io.saltpan.internal.layout;

import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.schema.TableName;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/**
 * A change of the stored definition that is safe to act on only once every instance knows of it.
 * {@code LayoutEditor} announces it, waits a lease, and then settles it.
 */
public interface LayoutEdit {

  /** The layout with this change announced, or the same object if it is. */
  Layout announce(Layout layout);

  /** Whether nothing is left to wait for. */
  boolean isSettled(Layout layout);

  /**
   * Records that the change may be acted on.
   *
   * @param known a layout that every instance has had a whole lease to learn
   * @param now in microseconds
   */
  default Layout settle(Layout latest, Layout known, long now) {
    return latest;
  }

  /** Raises the format to 2, as every edit does, and adds the settings that format 1 lacks. */
  record Upgrade(Map<String, String> bucketing) implements LayoutEdit {
    @Override
    public Layout announce(Layout layout) {
      Map<String, String> both = new TreeMap<>(bucketing);
      both.putAll(layout.settings().bucketing());
      return layout.withSettings(layout.settings().withBucketing(both));
    }

    @Override
    public boolean isSettled(Layout layout) {
      return true;
    }
  }

  /** Widens the bounds within which rows may be written: see {@link StoredBounds}. */
  record Widen(RowBounds wanted) implements LayoutEdit {
    @Override
    public Layout announce(Layout layout) {
      return layout.withBounds(layout.bounds().searching(wanted));
    }

    @Override
    public boolean isSettled(Layout layout) {
      return layout.bounds().writable().contain(wanted);
    }

    @Override
    public Layout settle(Layout latest, Layout known, long now) {
      return latest.withBounds(latest.bounds().writing(wanted, known.bounds()));
    }
  }

  /** Makes every instance keep a ranking up to date. Its side table must exist. */
  record AddRanking(TableName table, RankingDefinition definition, long now) implements LayoutEdit {
    @Override
    public Layout announce(Layout layout) {
      StoredRanking stored = layout.ranking();
      if (stored != null && stored.definition().equals(definition)) {
        return layout;
      }
      refuseDuringResize(table, layout);
      return layout.withRanking(StoredRanking.added(definition, now));
    }

    public static void refuseDuringResize(TableName table, Layout layout) {
      if (layout.resize() != null) {
        throw table.refuse(
            "a resize is under way that would leave a ranking behind. "
                + layout.requireResize().adviceToEnd());
      }
    }

    @Override
    public boolean isSettled(Layout layout) {
      StoredRanking stored = layout.ranking();
      return stored != null && stored.isKnownToAll();
    }

    @Override
    public Layout settle(Layout latest, Layout known, long now) {
      StoredRanking stored = latest.ranking();
      return stored == null || stored.isKnownToAll() || !stored.equals(known.ranking())
          ? latest
          : latest.withRanking(stored.withUnmarkedUntil(now + latest.settings().skewMicros()));
    }
  }

  /**
   * Forgets a ranking whose side table was dropped. An instance that has not heard of this finds no
   * side table, and fails. Whoever creates the next one confirms the removal first.
   */
  record RemoveRanking(long addedAt) implements LayoutEdit {
    @Override
    public Layout announce(Layout layout) {
      if (isSettled(layout)) {
        return layout;
      }
      // A resize that is still copying relies on the side table's marks of deletes, so cancel it.
      ResizeState resize = layout.resize();
      boolean undo = resize != null && !resize.phase().hasSwitched();
      return (undo ? layout.in(ResizeState.Phase.CANCELLED) : layout).withRanking(null);
    }

    @Override
    public boolean isSettled(Layout layout) {
      StoredRanking stored = layout.ranking();
      return stored == null || stored.addedAt() != addedAt;
    }
  }

  /**
   * Records that a ranked table gets range deletes, which leave no marks, up to a timestamp. It
   * needs neither a wait nor all replicas. It matters only to writes that reach a range which such
   * a delete has missed, and those are made under a later revision of the layout, which includes
   * it.
   */
  record AllowUnmarkedDeletes(long until) implements LayoutEdit {
    @Override
    public Layout announce(Layout layout) {
      StoredRanking stored = layout.ranking();
      return stored == null || isSettled(layout)
          ? layout
          : layout.withRanking(stored.withUnmarkedUntil(until));
    }

    @Override
    public boolean isSettled(Layout layout) {
      StoredRanking stored = layout.ranking();
      return stored == null || stored.unmarkedUntil() >= until;
    }
  }

  /**
   * Cancels a resize unless its reads have switched. That needs neither a wait nor all replicas:
   * until the switch, every instance reads and writes the old range, whatever else it does.
   */
  record CancelResize(int firstBucket) implements LayoutEdit {
    @Override
    public Layout announce(Layout layout) {
      return isSettled(layout) ? layout : layout.in(ResizeState.Phase.CANCELLED);
    }

    @Override
    public boolean isSettled(Layout layout) {
      ResizeState resize = layout.resize();
      return resize == null || resize.firstBucket() != firstBucket || !resize.canBeCancelled();
    }
  }

  /**
   * Makes every instance keep a period index, unless the table has one. Its side table must exist.
   */
  record AddIndex(UUID id) implements LayoutEdit {
    @Override
    public Layout announce(Layout layout) {
      return layout.index() == null
          ? layout.withIndex(new StoredIndex(id, StoredIndex.State.FILLING))
          : layout;
    }

    @Override
    public boolean isSettled(Layout layout) {
      return true;
    }
  }

  /** Forgets a period index. Puts may stop keeping it only once no instance can be reading it. */
  record RemoveIndex(UUID id) implements LayoutEdit {
    @Override
    public Layout announce(Layout layout) {
      return isSettled(layout) ? layout : layout.withIndex(removing());
    }

    @Override
    public boolean isSettled(Layout layout) {
      StoredIndex stored = layout.index();
      return stored == null || !stored.id().equals(id);
    }

    @Override
    public Layout settle(Layout latest, Layout known, long now) {
      return removing().equals(known.index()) && !isSettled(latest)
          ? latest.withIndex(null)
          : latest;
    }

    private StoredIndex removing() {
      return new StoredIndex(id, StoredIndex.State.REMOVING);
    }
  }
}
