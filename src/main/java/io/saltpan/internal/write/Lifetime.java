package io.saltpan.internal.write;

import static java.util.Objects.requireNonNullElse;

import io.saltpan.CallOptions;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Works out a put's TTL: the caller's or the table's default, shortened to end with the table's
 * retention. The TTL is worked out when the put is sent, which may be after a wait.
 *
 * @param ttl in seconds, zero for ever; or null for the table's default
 * @param endsBy when the retention ends them, in epoch milliseconds, or {@code Long.MAX_VALUE}
 */
public record Lifetime(@Nullable Integer ttl, long endsBy) {
  private static final int MAX_TTL = 20 * 365 * 24 * 60 * 60;

  /** A day before January 2038, where some servers' times of expiry end. */
  private static final long LAST_EXPIRY = Integer.MAX_VALUE - 24 * 60 * 60;

  private static final Lifetime DEFAULT = new Lifetime(null, Long.MAX_VALUE);

  static Lifetime of(CallOptions options, long endsBy) {
    return options.ttl().isEmpty() && endsBy == Long.MAX_VALUE
        ? DEFAULT
        : new Lifetime(options.ttl().map(Lifetime::seconds).orElse(null), endsBy);
  }

  boolean isOver(Timeline timeline) {
    return endsBy != Long.MAX_VALUE && endsBy <= timeline.now();
  }

  /**
   * A time by which cells that are written now end, or {@code Long.MAX_VALUE}. The table's default
   * TTL does not count, since an {@code ALTER} may have lengthened it unseen.
   */
  long certainEnd(Timeline timeline) {
    return ttl == null || ttl == 0 ? endsBy : Math.min(endsBy, timeline.now() + 1000L * ttl);
  }

  /** The TTL to send, or null to leave it to the server. */
  public @Nullable Integer seconds(Table table) {
    if (endsBy == Long.MAX_VALUE) {
      return ttl;
    }
    int own = requireNonNullElse(ttl, table.currentSchema().defaultTtl());
    return own == 0 ? secondsLeft(table) : Math.min(own, secondsLeft(table));
  }

  /** Whether {@link #endsBy} comes before the TTL ends. */
  boolean isCutShort(Table table) {
    int own = requireNonNullElse(ttl, table.currentSchema().defaultTtl());
    return endsBy != Long.MAX_VALUE && (own == 0 || own >= secondsLeft(table));
  }

  /** Whether the table's default TTL, as this instance last read it, is what ends the cells. */
  boolean endsByDefault(Table table) {
    return ttl == null && table.currentSchema().defaultTtl() > 0 && !isCutShort(table);
  }

  private int secondsLeft(Table table) {
    return seconds(Duration.ofMillis(Math.max(1, endsBy - table.timeline().now())));
  }

  /** Extends a TTL. Gives zero, for no TTL, if a server might refuse the sum. */
  public static int longer(int ttl, long seconds) {
    long sum = ttl + seconds;
    return mayBeRefused(sum) ? 0 : (int) sum;
  }

  /** Whether a TTL is too long for some servers. */
  public static boolean mayBeRefused(long ttl) {
    long now = System.currentTimeMillis() / 1000;
    return ttl > MAX_TTL || (now < LAST_EXPIRY && now + ttl > LAST_EXPIRY);
  }

  /** Rounds up, since a TTL of zero would never expire. */
  public static int seconds(Duration duration) {
    return (int) Math.min(Integer.MAX_VALUE, duration.plusNanos(999_999_999).toSeconds());
  }
}
