package io.saltpan.internal.write;

/** A write in one of its buckets. */
public record PlacedWrite(Write write, int bucket) {}
