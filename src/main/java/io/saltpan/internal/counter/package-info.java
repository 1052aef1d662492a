/**
 * Counters that are exact, as sums of slots that can be written again without harm. Start with
 * {@link SlotUpdate}, which has the design note.
 */
@NullMarked
package io.saltpan.internal.counter;

import org.jspecify.annotations.NullMarked;
