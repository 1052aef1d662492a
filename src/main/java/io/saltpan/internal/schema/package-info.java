/** A table's shape as the server has it, and the mapping of its rows to and from objects. */
@NullMarked
package io.saltpan.internal.schema;

import org.jspecify.annotations.NullMarked;
