package io.saltpan.internal.request;

import io.saltpan.SaltpanException;

/** A guardrail refused an {@code IN} that can be divided. See {@link Call#replanning}. */
final class ListTooLongException extends SaltpanException {

  ListTooLongException(String table, Throwable refusal) {
    super(table + ": a guardrail refused the length of an IN. Try again.", refusal, false);
  }
}
