/** Saltpan's threads, and helpers for futures. Start with {@code ThreadPools}. */
@NullMarked
package io.saltpan.internal.concurrent;

import org.jspecify.annotations.NullMarked;
