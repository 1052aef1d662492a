/** The handles that users hold, which wire the other packages together. */
@NullMarked
package io.saltpan.internal.table;

import org.jspecify.annotations.NullMarked;
