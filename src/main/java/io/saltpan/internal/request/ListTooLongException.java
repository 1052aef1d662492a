package io.saltpan.internal.request;

import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;

/**
 * A guardrail refused an {@code IN} that can be divided. {@link Call#bucketsPerRequest} or {@link
 * Call#valuesPerList} is now below that length, and whoever planned the request plans it again.
 */
public final class ListTooLongException extends SaltpanException {

  ListTooLongException(String table, Throwable refusal) {
    super(table + ": a guardrail refused the length of an IN. Try again.", refusal, false);
  }

  /** For {@code exceptionally}: true if the error calls for a new plan. Throws any other. */
  public static boolean planAgain(Throwable error) {
    if (Futures.unwrap(error) instanceof ListTooLongException) {
      return true;
    }
    throw Futures.unchecked(error);
  }
}
