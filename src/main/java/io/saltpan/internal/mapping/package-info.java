/** */
@NullMarked
package io.saltpan.internal.mapping;

import org.jspecify.annotations.NullMarked;
