/**
 * Reads a key's rows in the order of a score that changes, by means of a side table. Start with
 * {@code RankingSideTable}, which has the design note. {@code SideTableUpdates} is the write path,
 * and {@code RankingQuery} the read path.
 */
@NullMarked
package io.saltpan.internal.ranking;

import org.jspecify.annotations.NullMarked;
