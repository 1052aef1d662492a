/**
 * Turns a query into requests to its buckets, and their answers into ordered raw rows and pages.
 * Start with {@code PageReader}, and follow it through {@code RowSource}, {@code ScanExecution} and
 * {@code PeriodMerger} to {@code PartitionReader}.
 */
@NullMarked
package io.saltpan.internal.read;

import org.jspecify.annotations.NullMarked;
