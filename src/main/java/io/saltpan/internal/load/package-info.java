/**
 * Estimates how often this instance writes and reads its hottest keys. Start at {@link
 * HotKeyCounter}. It does no I/O.
 */
@NullMarked
package io.saltpan.internal.load;

import org.jspecify.annotations.NullMarked;
