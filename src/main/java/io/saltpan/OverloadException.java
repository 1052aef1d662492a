package io.saltpan;

import org.jspecify.annotations.Nullable;

/**
 * A call was refused because a queue or limit of this instance, or of the driver, is full. Shed
 * load, or try again later.
 */
public final class OverloadException extends SaltpanException {

  /** A refusal because a queue or a limit is full. */
  public OverloadException(String message, @Nullable Throwable cause, boolean mayHaveBeenApplied) {
    super(message, cause, mayHaveBeenApplied);
  }

  /** Records no stack trace: refusing has to be far cheaper than serving. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
