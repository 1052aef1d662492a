/** The one door to the driver: budget, deadline, retry, breaker and metrics. */
@NullMarked
package io.saltpan.internal.request;

import org.jspecify.annotations.NullMarked;
