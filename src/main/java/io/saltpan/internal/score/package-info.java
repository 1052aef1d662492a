/**
 * Adds to the scores of a ranking's members, with the promise of counters. Start with {@code
 * ScoreUpdate}, which has the design note.
 */
@NullMarked
package io.saltpan.internal.score;

import org.jspecify.annotations.NullMarked;
