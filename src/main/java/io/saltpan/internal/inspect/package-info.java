/** What an operator sees: how a key is spread, what is wrong with it, and which keys are hot. */
@NullMarked
package io.saltpan.internal.inspect;

import org.jspecify.annotations.NullMarked;
