package io.saltpan.internal.cache;

import io.saltpan.CallOptions;
import io.saltpan.internal.read.Read;

/** What makes two reads of a page the same. */
public record PageRequest(Read read, int size, CallOptions options) {}
