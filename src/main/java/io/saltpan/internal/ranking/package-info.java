/** Rows in the order of a score that changes. {@code RankingSideTable} says how. */
@NullMarked
package io.saltpan.internal.ranking;

import org.jspecify.annotations.NullMarked;
