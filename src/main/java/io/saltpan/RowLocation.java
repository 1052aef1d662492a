package io.saltpan;

import java.util.List;
import java.util.Map;

/**
 * The partition in which reads look for a row, whether or not the row exists.
 *
 * @param partitionKey the value of each column of the partition key, the bucket and period
 *     included, in the table's order
 * @param replicas the nodes that hold it; empty if the driver's token metadata is off
 */
public record RowLocation(Map<String, Object> partitionKey, List<String> replicas) {}
