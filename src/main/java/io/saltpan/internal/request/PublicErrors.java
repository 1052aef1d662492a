package io.saltpan.internal.request;

import static java.util.Objects.requireNonNull;

import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.PutAllException;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Replaces Saltpan's internal exception classes with public ones, before an error reaches a user.
 *
 * <p>Internal subclasses of {@link SaltpanException} let one part of Saltpan catch a particular
 * failure of another. A user cannot name them, and must not come to depend on them.
 */
public final class PublicErrors {
  private static final String INTERNAL = "io.saltpan.internal.";

  /** Causes and suppressed errors may form a cycle. Saltpan itself nests them far less deeply. */
  private static final int MAX_DEPTH = 6;

  private PublicErrors() {}

  /** The same error if neither it nor an error inside it is internal, and otherwise a copy. */
  public static RuntimeException of(RuntimeException error) {
    return (RuntimeException) translate(error, MAX_DEPTH);
  }

  /** As {@link #of}, for the outcome of a future: null if that succeeded. */
  static @Nullable Throwable ofOutcome(@Nullable Throwable error) {
    return error == null ? null : translate(error, MAX_DEPTH);
  }

  private static Throwable translate(Throwable error, int depth) {
    // Any other class comes from the driver or from the user's own code.
    boolean own =
        error instanceof SaltpanException
            || error.getClass().equals(IllegalArgumentException.class);
    if (depth == 0 || !own) {
      return error;
    }
    Throwable cause = error.getCause() == null ? null : translate(error.getCause(), depth - 1);
    Throwable[] suppressed = error.getSuppressed();
    Arrays.setAll(suppressed, i -> translate(suppressed[i], depth - 1));
    if (!error.getClass().getName().startsWith(INTERNAL)
        && Objects.equals(cause, error.getCause())
        && Arrays.equals(suppressed, error.getSuppressed())) {
      return error;
    }
    Throwable copy =
        error instanceof SaltpanException failure
            ? copy(failure, cause)
            : new IllegalArgumentException(error.getMessage(), cause);
    copy.setStackTrace(error.getStackTrace());
    Arrays.stream(suppressed).forEach(copy::addSuppressed);
    return copy;
  }

  private static SaltpanException copy(SaltpanException error, @Nullable Throwable cause) {
    boolean applied = error.mayHaveBeenApplied();
    // If a write may have been applied, the constructor appends a sentence that says so once more.
    int appended = String.valueOf(new SaltpanException("", null, applied).getMessage()).length();
    String whole = String.valueOf(error.getMessage());
    String message = whole.substring(0, whole.length() - appended);
    if (error instanceof DeadlineExceededException late) {
      return new DeadlineExceededException(message, cause, applied, late.table(), late.buckets());
    } else if (error instanceof RequestFailedException failed) {
      return new RequestFailedException(message, cause, applied, failed.table(), failed.buckets());
    } else if (error instanceof PutAllException partial) {
      return new PutAllException(message, requireNonNull(cause), applied, partial.written());
    } else if (error instanceof OverloadException) {
      return new OverloadException(message, cause, applied);
    }
    return new SaltpanException(message, cause, applied);
  }
}
