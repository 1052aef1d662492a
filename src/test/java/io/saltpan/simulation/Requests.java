package io.saltpan.simulation;

import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.ResizeRequest;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/** Makes up the changes that people and {@code autoResize} ask for in one run. */
record Requests(World world, Mix mix) {
  /** What most requests of a run are, since the rarer races need several of one kind in a row. */
  enum Mix {
    ANY,
    /** Changes that copy nothing. */
    NEXT_PERIOD,
    /** The quiet key gets a rule and loses it in turn. */
    RETURNS,
    AUTOMATIC,
    /** The quiet key is first written once it has lost a rule, often with old timestamps. */
    PUTS_AFTER_RETURN,
    /** Changes that copy nothing, while the quiet key gets deletes ahead and then older puts. */
    PUTS_AFTER_DELETE;

    /** The kind of request that it favours. */
    Mix favoured(Layout layout) {
      return switch (this) {
        case PUTS_AFTER_RETURN -> layout.removed().list().isEmpty() ? RETURNS : NEXT_PERIOD;
        case PUTS_AFTER_DELETE -> NEXT_PERIOD;
        default -> this;
      };
    }
  }

  /** A request without its empty keys, which the {@link Operator} finds. */
  ResizeRequest next(Layout layout) {
    boolean automatic = layout.resize() == null && mostlyIn(Mix.AUTOMATIC, layout);
    ResizeRequest.Requester requester =
        automatic ? ResizeRequest.Requester.AUTOMATIC : ResizeRequest.Requester.HAND;
    int usual = layout.baseRanges().usual().last().count();
    long present = Events.periodAt(world.now / 1000);
    long from =
        automatic
            ? present
            : world.random.nextBoolean()
                ? RangesByPeriod.ALWAYS
                : present - 1 + world.random.nextInt(3);
    Map<Key, Integer> keys = new HashMap<>();
    if (mostlyIn(Mix.RETURNS, layout)) {
      Key quiet = Events.key(Events.QUIET_KEY);
      keys.put(quiet, layout.baseRanges().keys().containsKey(quiet) ? usual : usual + 1);
      if (world.random.nextInt(4) == 0) {
        keys.put(Events.key(0), someCount());
      }
      return new ResizeRequest(
          new BucketCounts(keys, OptionalInt.empty(), Math.min(from, present)),
          requester,
          true,
          Set.of());
    }
    boolean all = !automatic && world.random.nextInt(3) == 0;
    for (int i = world.random.nextInt(Events.KEYS) + (all ? -1 : 1); i > 0; i--) {
      keys.put(
          Events.key(world.random.nextInt(Events.KEYS)),
          world.random.nextInt(3) == 0 ? usual : someCount());
    }
    OptionalInt others = all ? OptionalInt.of(someCount()) : OptionalInt.empty();
    return new ResizeRequest(
        new BucketCounts(keys, others, from),
        requester,
        !mostlyIn(Mix.NEXT_PERIOD, layout),
        Set.of());
  }

  private boolean mostlyIn(Mix kind, Layout layout) {
    return world.random.nextInt(10) < (mix.favoured(layout) == kind ? 9 : 1);
  }

  private int someCount() {
    return 1 + world.random.nextInt(4);
  }
}
