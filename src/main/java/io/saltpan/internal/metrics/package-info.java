/** */
@NullMarked
package io.saltpan.internal.metrics;

import org.jspecify.annotations.NullMarked;
