package io.saltpan;

import java.util.List;

/**
 * A key that takes many of one instance's writes to a table.
 *
 * @param key its values, in the table's order
 * @param share of recent writes, from 0 to 1; at most 0.004 too low
 */
public record HotKey(List<Object> key, double share) {}
