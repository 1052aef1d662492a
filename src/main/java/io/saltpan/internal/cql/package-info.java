/**
 * Compares, validates and converts serialized CQL values as the server does, with no I/O. Start
 * with {@code ValueOrder}.
 */
@NullMarked
package io.saltpan.internal.cql;

import org.jspecify.annotations.NullMarked;
