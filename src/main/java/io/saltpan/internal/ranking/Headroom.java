package io.saltpan.internal.ranking;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The loose ceilings that this instance last wrote, so that a score that stays under its ceiling
 * needs no read. If another instance has moved the member since, that entry is left to a sweep.
 */
final class Headroom {
  private static final int MAX_BYTES = 4 * 1024 * 1024;
  private static final int BYTES_PER_MEMBER = 768;

  private final Scale scale;
  private final Cache<Member, State> states =
      Caffeine.newBuilder()
          .maximumWeight(MAX_BYTES)
          .weigher((Member member, State state) -> weigh(member))
          .executor(Runnable::run)
          .build();

  Headroom(Scale scale) {
    this.scale = scale;
  }

  private static int weigh(Member member) {
    return BYTES_PER_MEMBER
        + member.partition().values().stream().mapToInt(ByteBuffer::remaining).sum()
        + 2 * member.clustering().stream().mapToInt(ByteBuffer::remaining).sum();
  }

  /** The state that a member was left in, if a new score would not move it. */
  @Nullable State holding(Member member, ByteBuffer score) {
    State state = states.getIfPresent(member);
    return state != null && state.holds(score, scale) ? state : null;
  }

  /** Takes the state that a member is given, or null if it is deleted. */
  void note(Member member, @Nullable State state) {
    if (state == null || state.level() == Scale.EXACT) {
      states.invalidate(member);
    } else {
      states.put(member, state);
    }
  }
}
