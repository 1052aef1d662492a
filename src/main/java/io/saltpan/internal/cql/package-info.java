/** */
@NullMarked
package io.saltpan.internal.cql;

import org.jspecify.annotations.NullMarked;
