/**
 * Orders rows as Cassandra does, and merges sorted inputs in that order, with no I/O. Start with
 * {@code Merge}. The coders and the loser tree are private to it and {@code RowOrder}.
 */
@NullMarked
package io.saltpan.internal.merge;

import org.jspecify.annotations.NullMarked;
