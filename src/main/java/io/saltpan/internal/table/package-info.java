/**
 * Opens a table, checking the user's definition against the stored layout and a sample of rows.
 * Start at {@link TableOpener}; reads and writes use the resulting {@link Table}.
 */
@NullMarked
package io.saltpan.internal.table;

import org.jspecify.annotations.NullMarked;
