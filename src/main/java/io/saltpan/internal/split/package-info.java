/**
 * Reads each row of a table once, in splits that can be handed out and resumed, whatever resizes
 * happen meanwhile. Start with {@code Split}, then {@code SplitReader}.
 */
@NullMarked
package io.saltpan.internal.split;

import org.jspecify.annotations.NullMarked;
