/** Compares, checks and converts CQL values as the server does. Start at {@link ValueOrder}. */
@NullMarked
package io.saltpan.internal.cql;

import org.jspecify.annotations.NullMarked;
