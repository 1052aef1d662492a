package io.saltpan.internal.ranking;

/** A member's entry in the side table, as it was read, with the timestamp of its write. */
record SideTableEntry(Member member, Ceiling ceiling, long timestamp) {}
