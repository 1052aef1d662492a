/** */
@NullMarked
package io.saltpan.internal.concurrent;

import org.jspecify.annotations.NullMarked;
