/** Converts between a user's objects and the bytes of a row's columns. Start at {@link Mapping}. */
@NullMarked
package io.saltpan.internal.mapping;

import org.jspecify.annotations.NullMarked;
