package io.saltpan.internal.ranking;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Caches the {@link MemberState} that this instance last wrote for each member with headroom, so
 * that a put whose score keeps its ceiling needs no read. If another instance has changed the
 * ceiling since, its entry is left for the {@link StaleEntryCleaner}.
 */
final class RecentCeilings {
  private static final int MAX_BYTES = 4 * 1024 * 1024;
  private static final int BYTES_PER_MEMBER = 768;

  private final Cache<Member, MemberState> states =
      Caffeine.newBuilder()
          .maximumWeight(MAX_BYTES)
          .weigher((Member member, MemberState state) -> weigh(member))
          .executor(Runnable::run)
          .build();

  private static int weigh(Member member) {
    return BYTES_PER_MEMBER
        + member.partition().values().stream().mapToInt(ByteBuffer::remaining).sum()
        + 2 * member.clustering().stream().mapToInt(ByteBuffer::remaining).sum();
  }

  @Nullable MemberState get(Member member) {
    return states.getIfPresent(member);
  }

  /** Takes the state that a member is given, or null if it is deleted. */
  void put(Member member, @Nullable MemberState state) {
    if (state == null || state.level() == CeilingGrid.EXACT) {
      states.invalidate(member);
    } else {
      states.put(member, state);
    }
  }
}
