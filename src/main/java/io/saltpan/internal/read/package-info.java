/** Reads: plan, scatter, top up, and cursors. */
@NullMarked
package io.saltpan.internal.read;

import org.jspecify.annotations.NullMarked;
