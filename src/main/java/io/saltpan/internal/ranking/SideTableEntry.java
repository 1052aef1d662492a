package io.saltpan.internal.ranking;

/**
 * A row of the index, as it was read.
 *
 * @param written its write time
 */
record SideTableEntry(Member member, Ceiling ceiling, long written) {}
