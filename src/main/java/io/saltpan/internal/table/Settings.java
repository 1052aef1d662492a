package io.saltpan.internal.table;

import java.time.Clock;
import java.time.Duration;

/** What an instance's builder and configuration say, beyond what the door needs. */
record Settings(
    Clock clock,
    int maxEmptyPartitions,
    long cacheBytes,
    Duration lease,
    Duration clockSkew,
    ConfiguredTables tables) {}
