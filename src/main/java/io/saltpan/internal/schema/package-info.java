/**
 * Asks the server about a table: its columns, masks and permissions. It also creates Saltpan's own
 * tables. Start at {@link TableSchema} and {@link KeyStructure}.
 */
@NullMarked
package io.saltpan.internal.schema;

import org.jspecify.annotations.NullMarked;
