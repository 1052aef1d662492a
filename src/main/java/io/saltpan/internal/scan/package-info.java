/** Lists a table's partitions and reads each to its end, however many tombstones lie in the way. */
@NullMarked
package io.saltpan.internal.scan;

import org.jspecify.annotations.NullMarked;
