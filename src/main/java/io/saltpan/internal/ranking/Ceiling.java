package io.saltpan.internal.ranking;

import java.nio.ByteBuffer;

/**
 * The value under which a member is sorted in the side table: its score, or a better one.
 *
 * @param loose true if the score ranks strictly below {@code value}, false if it equals it
 */
record Ceiling(ByteBuffer value, boolean loose) {}
