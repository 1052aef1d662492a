/**
 * Says which buckets and periods hold a table's rows, as values that do no I/O. Start at {@link
 * Layout}; {@link Salt} picks a row's bucket, and {@link PeriodSearch} the periods that a read
 * covers.
 */
@NullMarked
package io.saltpan.internal.layout;

import org.jspecify.annotations.NullMarked;
