/**
 * Lists a table's partitions and reads their rows, splitting any request that meets the server's
 * tombstone limit. Start with {@code PartitionLister}, {@code UnreadRows} and {@code SpanReader}.
 */
@NullMarked
package io.saltpan.internal.scan;

import org.jspecify.annotations.NullMarked;
