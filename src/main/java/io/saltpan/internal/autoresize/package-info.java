/**
 * Gives hot keys more buckets by themselves. Start at {@link AutoResizer}, which has the design
 * note; {@link LoadPublisher} shares each instance's load, and {@link ResizePolicy} says which keys
 * are due.
 */
@NullMarked
package io.saltpan.internal.autoresize;

import org.jspecify.annotations.NullMarked;
