/** */
@NullMarked
package io.saltpan.internal.period;

import org.jspecify.annotations.NullMarked;
