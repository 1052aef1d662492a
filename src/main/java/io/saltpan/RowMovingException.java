package io.saltpan;

/**
 * A write was not tried, since a resize is moving its row: one with a condition or, on a table that
 * has not been upgraded, one that adds to a set or map. It is safe to try again, which works once
 * the resize is retiring its old buckets or is cancelled.
 */
public final class RowMovingException extends SaltpanException {
  /** A refusal that changed nothing. */
  public RowMovingException(String message) {
    super(message);
  }
}
