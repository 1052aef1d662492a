/** Shows how a key's rows are spread, and what is wrong with that. Start at {@link Inspector}. */
@NullMarked
package io.saltpan.internal.inspect;

import org.jspecify.annotations.NullMarked;
