/**
 * Turns the configuration's {@code saltpan} section into table definitions and call options, and
 * checks a handle's settings. Start at {@link Configuration}, then {@link TableSettings}.
 */
@NullMarked
package io.saltpan.internal.config;

import org.jspecify.annotations.NullMarked;
