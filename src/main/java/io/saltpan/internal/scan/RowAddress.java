package io.saltpan.internal.scan;

import io.saltpan.internal.layout.Partition;
import java.nio.ByteBuffer;
import java.util.List;

/** Where a row is stored. The row need not exist any more. */
public record RowAddress(Partition partition, List<ByteBuffer> clustering) {}
