/** Moves rows: a change of the number of buckets, and the copy from an unbucketed table. */
@NullMarked
package io.saltpan.internal.resize;

import org.jspecify.annotations.NullMarked;
