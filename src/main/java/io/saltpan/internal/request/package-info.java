/**
 * Sends a call's requests to the driver, with a limit on concurrency, a deadline, retries and
 * circuit breakers. Start with {@code RequestEngine}, which has the note on threads, and then
 * {@code Call}.
 */
@NullMarked
package io.saltpan.internal.request;

import org.jspecify.annotations.NullMarked;
