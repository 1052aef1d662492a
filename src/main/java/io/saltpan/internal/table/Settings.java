package io.saltpan.internal.table;

import java.time.Clock;
import java.time.Duration;

/** What an instance's builder was told, beyond what the door needs. */
record Settings(
    Clock clock, int maxEmptyPartitions, long cacheBytes, Duration lease, Duration clockSkew) {}
