package io.saltpan.internal.resize;

import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.layout.ResizeState;
import java.time.Duration;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a resize that a person asks for. Before the {@link Resizer} runs, it finds the keys
 * that can lose their rules. Afterwards it records whose counts are a person's, and removes the
 * rules of periods that the retention has closed.
 */
public final class ManualResize implements JobSteps {
  private final ResizeWork work;
  private final ResizeRequest request;
  private final boolean cancel;
  private @Nullable Resizer resizer;
  private boolean resized;
  private long copied;

  /**
   * Whether a key must first leave the range that it was seeded with, and may then lose its rule.
   */
  private boolean needsSecondMove;

  public ManualResize(ResizeWork work, ResizeRequest request, boolean cancel) {
    this.work = work;
    this.request = request;
    this.cancel = cancel;
  }

  @Override
  public Optional<Duration> step() {
    if (resizer == null) {
      resizer = work.resizer(new Resizer.Goal(withEmptyKeys(), null, cancel, null));
    }
    Optional<Duration> pause = resized ? Optional.empty() : resizer.step();
    resized = pause.isEmpty();
    copied = Math.max(copied, resizer.rows());
    if (resized && needsSecondMove) {
      resizer = work.resizer(new Resizer.Goal(withEmptyKeys(), null, false, null));
      resized = false;
      needsSecondMove = false;
      return JobSteps.goOnIf(true);
    } else if (resized && !cancel) {
      TableCatalog catalog = work.table().catalog();
      catalog
          .editor()
          .update(
              latest ->
                  request.recordOwnersIn(
                      work.withoutClosedRules(latest), catalog.clocks().micros()));
    }
    return pause;
  }

  private ResizeRequest withEmptyKeys() {
    BucketCounts counts = request.counts();
    // A resize from a later period leaves a rule in force until then, even one with no rows yet.
    if (!request.copies()
        || counts.others().isPresent()
        || counts.from() > work.table().timeline().currentPeriod()) {
      return request;
    }
    Layout layout = work.table().catalog().store().latest();
    IntSummaryStatistics usual = layout.baseRanges().usual().countsFrom(counts.from());
    List<Key> atUsualCount =
        counts.keys().entrySet().stream()
            .filter(own -> own.getValue() == usual.getMin() && own.getValue() == usual.getMax())
            .map(Map.Entry::getKey)
            .toList();
    needsSecondMove |=
        !cancel && !atUsualCount.stream().allMatch(layout.baseRanges()::isApartFromUsual);
    ResizeState resize = layout.resize();
    Set<Key> empty = new HashSet<>();
    if (resize != null && (cancel || !resize.automatic())) {
      // This may be a second run or the cancel of that resize, which has found its keys already.
      empty.addAll(resize.returningKeys(layout.baseRanges()));
      empty.retainAll(atUsualCount);
    } else if (!cancel) {
      empty.addAll(new EmptyKeys(work.client(), work.table()).among(atUsualCount, layout));
    }
    return new ResizeRequest(counts, request.requester(), true, empty);
  }

  @Override
  public String phase() {
    return resizer == null ? ResizeState.Phase.ANNOUNCED.label() : resizer.phase();
  }

  @Override
  public long rows() {
    return copied;
  }
}
