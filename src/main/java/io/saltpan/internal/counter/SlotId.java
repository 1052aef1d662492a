package io.saltpan.internal.counter;

import io.saltpan.internal.layout.Key;
import org.jspecify.annotations.Nullable;

/**
 * The slot that an add goes to.
 *
 * @param counter the counter's key, or what stands for a ranking's member
 * @param source null for this instance's own slot, whichever writer id it holds
 */
public record SlotId(Key counter, @Nullable String source) {}
