package io.saltpan.internal.config;

import io.saltpan.CallOptions;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a table that concern only the handle which is opened with them, and so are not
 * stored.
 *
 * @param fixedLayout whether the handle refuses to resize
 */
public record HandleSettings(
    @Nullable Duration cacheFor,
    boolean oneRowPerInstant,
    boolean fixedLayout,
    CallOptions options) {}
