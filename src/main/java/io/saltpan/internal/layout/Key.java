package io.saltpan.internal.layout;

import java.nio.ByteBuffer;
import java.util.List;

/** The raw values of a partition key without its bucket and period, as the server stores them. */
public record Key(List<ByteBuffer> values) {}
