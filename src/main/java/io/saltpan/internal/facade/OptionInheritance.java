package io.saltpan.internal.facade;

import io.saltpan.CallOptions;

/** How call options are inherited. */
final class OptionInheritance {
  private OptionInheritance() {}

  /** Some options, with those of {@code fallback} wherever they set nothing. */
  static CallOptions over(CallOptions own, CallOptions fallback) {
    return new CallOptions(
        own.ttl().or(fallback::ttl),
        own.timestamp().or(fallback::timestamp),
        own.consistency().or(fallback::consistency),
        own.executionProfile().or(fallback::executionProfile),
        own.deadline().or(fallback::deadline),
        own.nullsUnset().or(fallback::nullsUnset));
  }
}
