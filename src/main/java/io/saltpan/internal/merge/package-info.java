/** Cassandra's order on raw CQL bytes, and the k-way merge of rows in that order. No I/O. */
@NullMarked
package io.saltpan.internal.merge;

import org.jspecify.annotations.NullMarked;
