/**
 * Saves reads, by sharing identical concurrent ones and by caching pages. Start with {@code
 * SharedReads}, and then {@code PageCache}.
 */
@NullMarked
package io.saltpan.internal.cache;

import org.jspecify.annotations.NullMarked;
