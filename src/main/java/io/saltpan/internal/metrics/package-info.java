/** Records metrics, whether or not Micrometer is on the class path. Start with {@code Meters}. */
@NullMarked
package io.saltpan.internal.metrics;

import org.jspecify.annotations.NullMarked;
