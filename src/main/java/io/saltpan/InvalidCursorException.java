package io.saltpan;

/** A cursor is damaged, or belongs to another query. Services answer it with a 400. */
public final class InvalidCursorException extends IllegalArgumentException {

  /** A refusal of a cursor. */
  public InvalidCursorException(String message) {
    super(message);
  }
}
