/** */
@NullMarked
package io.saltpan.internal.catalog;

import org.jspecify.annotations.NullMarked;
