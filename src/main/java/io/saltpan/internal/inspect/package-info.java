/**
 * Shows an operator how a key's rows are spread, what is wrong with that, and which keys are hot.
 * Start with {@code Inspector}.
 */
@NullMarked
package io.saltpan.internal.inspect;

import org.jspecify.annotations.NullMarked;
