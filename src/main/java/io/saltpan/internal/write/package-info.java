/**
 * Turns puts and deletes into requests, grouped by partition. Start at {@link Writer}, which gives
 * them their timestamp, and go on to {@link WriteOperation}.
 */
@NullMarked
package io.saltpan.internal.write;

import org.jspecify.annotations.NullMarked;
