package io.saltpan.internal.facade;

import io.saltpan.internal.config.ConfiguredTables;
import java.time.Clock;
import java.time.Duration;

/** What an instance's builder and configuration say, beyond what the door needs. */
record InstanceSettings(
    Clock clock,
    int maxEmptyPartitions,
    long cacheBytes,
    Duration lease,
    Duration clockSkew,
    ConfiguredTables tables) {}
