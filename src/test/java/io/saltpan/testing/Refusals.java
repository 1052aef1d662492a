package io.saltpan.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Checks the errors for a caller's mistakes. */
public final class Refusals {
  private Refusals() {}

  /** The call is refused with a message that starts with the table, and has each of the parts. */
  public static void assertRefused(String table, ThrowingCallable call, String... parts) {
    assertThatThrownBy(call)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageStartingWith(table + ": ")
        .hasMessageContainingAll(parts);
  }
}
