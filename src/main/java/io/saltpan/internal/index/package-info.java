/**
 * The period index: a side table that lists, for each key, the periods that may hold rows. Start
 * with {@link PeriodIndex}, which has the design note.
 */
@NullMarked
package io.saltpan.internal.index;

import org.jspecify.annotations.NullMarked;
