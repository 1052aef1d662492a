package io.saltpan.internal.config;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DriverExecutionProfile;
import io.saltpan.CallOptions;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import java.time.Duration;

/** How call options are inherited, and which of them a table or a batch refuses. */
public final class OptionRules {
  private OptionRules() {}

  /** The options in {@code own}, and those of {@code fallback} wherever {@code own} sets none. */
  public static CallOptions inherit(CallOptions own, CallOptions fallback) {
    CallOptions all = own.ttl().map(fallback::withTtl).orElse(fallback);
    all = own.timestamp().map(all::withTimestamp).orElse(all);
    all = own.consistency().map(all::withConsistency).orElse(all);
    all = own.executionProfile().map(all::withExecutionProfile).orElse(all);
    all = own.deadline().map(all::withDeadline).orElse(all);
    all = own.serialConsistency().map(all::withSerialConsistency).orElse(all);
    return own.nullsUnset().map(all::withNullsUnset).orElse(all);
  }

  /** Returns the options, unless the table or the session cannot honour them. */
  public static CallOptions checked(CallOptions options, Table table, CqlSession session) {
    Duration retention = table.timeline().retention().orElse(null);
    if (retention != null
        && options.ttl().filter(ttl -> ttl.isZero() || ttl.compareTo(retention) > 0).isPresent()) {
      throw table.refuse(
          "the TTL outlasts the retention of " + retention + ". Shorten it, or set none.");
    }
    var profiles = session.getContext().getConfig().getProfiles().keySet();
    String profile = options.executionProfile().orElse(DriverExecutionProfile.DEFAULT_NAME);
    if (!profiles.contains(profile)) {
      throw table.refuse(
          "the driver has no execution profile " + profile + ". Use one of " + profiles + ".");
    }
    if (Call.level(options, session).equals("ANY") && table.isResizable()) {
      throw table.refuse(
          "a write at ANY may exist only as a hint, which a resize cannot read and would lose. Use LOCAL_ONE or above.");
    }
    return options;
  }

  /** Whether two writes may go in one batch, which has one of each of these options. */
  public static boolean canShareBatch(CallOptions one, CallOptions other) {
    return one.timestamp().equals(other.timestamp())
        && one.consistency().equals(other.consistency())
        && one.executionProfile().equals(other.executionProfile());
  }
}
