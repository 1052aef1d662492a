package io.saltpan;

import org.jspecify.annotations.Nullable;

/** A call failed through no mistake of its caller. The message holds no row values. */
public class SaltpanException extends RuntimeException {
  private final boolean mayHaveBeenApplied;

  /** A failure that changed nothing. */
  public SaltpanException(String message) {
    this(message, null, false);
  }

  /** A failure with its cause. */
  public SaltpanException(String message, @Nullable Throwable cause, boolean mayHaveBeenApplied) {
    super(mayHaveBeenApplied ? message + " The write may have been applied." : message, cause);
    this.mayHaveBeenApplied = mayHaveBeenApplied;
  }

  /** Whether some of the call's writes may have taken effect, or still may. False for reads. */
  public boolean mayHaveBeenApplied() {
    return mayHaveBeenApplied;
  }
}
