/**
 * Spreads a hot Cassandra key over many partitions and reads it back as one. Start at {@link
 * io.saltpan.Saltpan}.
 */
@NullMarked
package io.saltpan;

import org.jspecify.annotations.NullMarked;
