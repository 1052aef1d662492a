/** */
@NullMarked
package io.saltpan.internal.facade;

import org.jspecify.annotations.NullMarked;
