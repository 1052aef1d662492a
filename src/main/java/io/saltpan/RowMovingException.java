package io.saltpan;

/**
 * A write with a condition was not tried, since a resize is moving its row. It is safe to try
 * again, which works once the resize is retiring its old buckets or is cancelled.
 */
public final class RowMovingException extends SaltpanException {
  /** A refusal that changed nothing. */
  public RowMovingException(String message) {
    super(message);
  }
}
