/**
 * The jobs that rewrite a table: a resize, the import of an unbucketed table, and the fitting of
 * stored bounds. Start with {@code Resizer}, which has the design note on resizing.
 */
@NullMarked
package io.saltpan.internal.resize;

import org.jspecify.annotations.NullMarked;
