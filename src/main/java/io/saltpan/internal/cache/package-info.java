/** Shared reads and cached pages. */
@NullMarked
package io.saltpan.internal.cache;

import org.jspecify.annotations.NullMarked;
