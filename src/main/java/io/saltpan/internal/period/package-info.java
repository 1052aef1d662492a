/**
 * Works out which period a time is in, and what the period column holds for it. It does no I/O.
 * Start at {@link Timeline}.
 */
@NullMarked
package io.saltpan.internal.period;

import org.jspecify.annotations.NullMarked;
