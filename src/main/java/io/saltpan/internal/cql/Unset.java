package io.saltpan.internal.cql;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Marks a bound value as unset, which leaves its column alone where null would clear it. */
public final class Unset {
  public static final ByteBuffer VALUE = ByteBuffer.allocate(0);

  private Unset() {}

  @SuppressWarnings("ReferenceEquality") // It equals any empty value.
  public static boolean is(@Nullable ByteBuffer value) {
    return value == VALUE;
  }
}
