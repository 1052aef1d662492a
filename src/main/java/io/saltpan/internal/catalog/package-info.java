/**
 * Keeps each table's layout in {@code saltpan_layouts}, and keeps this instance's copy of the
 * layout and schema current. Start at {@link TableCatalog}; {@link LeaseKeeper} explains leases,
 * and {@link LayoutEditor} how a layout changes.
 */
@NullMarked
package io.saltpan.internal.catalog;

import org.jspecify.annotations.NullMarked;
