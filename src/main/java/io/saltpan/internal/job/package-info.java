/** */
@NullMarked
package io.saltpan.internal.job;

import org.jspecify.annotations.NullMarked;
