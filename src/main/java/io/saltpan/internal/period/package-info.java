/** Works out a time's period, and the period column's value for it. Start at {@link Timeline}. */
@NullMarked
package io.saltpan.internal.period;

import org.jspecify.annotations.NullMarked;
