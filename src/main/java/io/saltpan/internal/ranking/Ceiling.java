package io.saltpan.internal.ranking;

import java.nio.ByteBuffer;

/**
 * Where a member is in the index.
 *
 * @param loose whether its score ranks strictly below {@code value}, or else equals it
 */
record Ceiling(ByteBuffer value, boolean loose) {}
