package io.saltpan;

import java.util.List;

/**
 * A key that takes many of a table's writes or reads. The rates are estimates, in which what
 * happened ten seconds earlier counts half.
 *
 * @param key its values, in the table's order
 * @param share of the table's writes, from 0 to 1
 * @param readsPerSecond pages, gets, streams, counts and ranks, also those that a cache served
 * @param buckets how many it has in the current period
 * @param onOneRow whether most of its writes go to one row, so that more buckets would not help.
 *     With {@link TableBuilder#spreadBy}, rows that agree in those columns count as one.
 */
public record HotKey(
    List<Object> key,
    double share,
    double writesPerSecond,
    double readsPerSecond,
    int buckets,
    boolean onOneRow) {}
