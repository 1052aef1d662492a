/** */
@NullMarked
package io.saltpan.internal.config;

import org.jspecify.annotations.NullMarked;
