/**
 * Reads all the scores of a key from the user's table, to count or sort them. Start with {@code
 * ScoreScan}.
 */
@NullMarked
package io.saltpan.internal.tally;

import org.jspecify.annotations.NullMarked;
