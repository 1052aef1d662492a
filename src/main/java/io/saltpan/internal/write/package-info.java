/** Puts and deletes, grouped by partition. */
@NullMarked
package io.saltpan.internal.write;

import org.jspecify.annotations.NullMarked;
