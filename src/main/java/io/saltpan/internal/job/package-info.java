/**
 * Runs long work, such as a resize or a rebuild, in short steps that are throttled and can be
 * resumed. Start with {@code JobRunner}, which takes the steps, and {@code Copier}.
 */
@NullMarked
package io.saltpan.internal.job;

import org.jspecify.annotations.NullMarked;
