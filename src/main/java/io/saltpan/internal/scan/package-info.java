/**
 * Lists a table's partitions and reads each to its end, splitting any request that meets the
 * server's tombstone limit. Start with {@code PartitionLister} and {@code UnreadRows}.
 */
@NullMarked
package io.saltpan.internal.scan;

import org.jspecify.annotations.NullMarked;
