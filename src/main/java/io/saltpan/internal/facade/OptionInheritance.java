package io.saltpan.internal.facade;

import io.saltpan.CallOptions;

/** How call options are inherited. */
final class OptionInheritance {
  private OptionInheritance() {}

  /** Some options, with those of {@code fallback} wherever they set nothing. */
  static CallOptions over(CallOptions own, CallOptions fallback) {
    CallOptions all = own.ttl().map(fallback::withTtl).orElse(fallback);
all = own.timestamp().map(all::withTimestamp).orElse(all);
all = own.consistency().map(all::withConsistency).orElse(all);
all = own.executionProfile().map(all::withExecutionProfile).orElse(all);
all = own.deadline().map(all::withDeadline).orElse(all);
return own.nullsUnset().map(all::withNullsUnset).orElse(all);
}
}
