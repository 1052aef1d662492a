package io.saltpan.internal.autoresize;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs and counts the decisions on one table's keys, without the keys' values. */
final class DecisionLog {
  private static final Logger LOG = LoggerFactory.getLogger(AutoResizer.class);
  private static final int MAX_REMEMBERED = 10_000;

  private record Reported(long keyHash, Decision.Reason reason, int to) {}

  private final TableName table;
  private final Meters.OfTable meters;
  private final Cache<Reported, Boolean> reported;

  /** A key that is left for the same reason is reported again only after {@code repeatAfter}. */
  DecisionLog(TableName table, Meters.OfTable meters, Clocks clocks, Duration repeatAfter) {
    this.table = table;
    this.meters = meters;
    this.reported =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(clocks::nanos)
            .expireAfterWrite(repeatAfter)
            .maximumSize(MAX_REMEMBERED)
            .build();
  }

  /** Reports changes whose move has begun. */
  void changed(List<Decision> decisions, boolean fromNextPeriod) {
    for (Decision decision : decisions) {
      meters.decided(decision.reason().action, decision.reason().tag(), 1);
      LOG.info(
          "{}: autoResize takes a key with {} writes a second from {} to {} bucket(s){}, since {}.",
          table,
          Math.round(decision.rate()),
          decision.from(),
          decision.to(),
          fromNextPeriod ? " from the next period" : "",
          decision.reason().text);
    }
  }

  /** Reports keys that lost their rules without a move. */
  void expired(int keys) {
    if (keys > 0) {
      Decision.Reason reason = Decision.Reason.EXPIRED;
      meters.decided(reason.action, reason.tag(), keys);
      LOG.info(
          "{}: autoResize removes the rule of {} key(s), for each of which {}.",
          table,
          keys,
          reason.text);
    }
  }

  /** Reports keys that are due, and stay as they are. {@code detail} is empty, or a sentence. */
  void left(List<Decision> due, Decision.Reason reason, String detail) {
    due.forEach(decision -> left(decision.withReason(reason), detail));
  }

  /** Reports a key that stays as it is for a reason of its own. */
  void left(Decision decision) {
    left(decision, "");
  }

  private void left(Decision decision, String detail) {
    Decision.Reason reason = decision.reason();
    if (reported
            .asMap()
            .putIfAbsent(new Reported(decision.key().shortHash(), reason, decision.to()), true)
        == null) {
      meters.decided(reason.action, reason.tag(), 1);
      boolean needsAttention = decision.to() >= decision.from() && decision.rate() > 0;
      String line =
          "%s: autoResize leaves a key with %d writes a second at %d bucket(s)%s, since %s. %s"
              .formatted(
                  table,
                  Math.round(decision.rate()),
                  decision.from(),
                  decision.to() == decision.from()
                      ? ""
                      : " where it would give it " + decision.to(),
                  reason.text,
                  detail)
              .strip();
      if (needsAttention) {
        LOG.warn("{}", line);
      } else {
        LOG.info("{}", line);
      }
    }
  }
}
