/** Where a row lives: salt, periods and the layout. */
@NullMarked
package io.saltpan.internal.layout;

import org.jspecify.annotations.NullMarked;
