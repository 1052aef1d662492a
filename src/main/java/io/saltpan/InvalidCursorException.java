package io.saltpan;

/**
 * A cursor or a split is damaged, or belongs to another query or table. Services answer it with a
 * 400.
 */
public final class InvalidCursorException extends IllegalArgumentException {

  /** A refusal of a cursor. */
  public InvalidCursorException(String message) {
    super(message);
  }
}
