package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.servererrors.UnavailableException;
import io.saltpan.SaltpanException;

/**
 * Tells what the answer to a lightweight transaction proves.
 *
 * <p>The server first agrees on the write at the serial level, and then stores it at the ordinary
 * one. So "unavailable" at the ordinary level may come after the write is decided. The driver then
 * tries another node, where the condition fails because of that very write.
 */
final class ConditionOutcome {
  /** The driver sent a condition again, after an attempt that may have been applied. */
  static final class UnknownOutcomeException extends SaltpanException {
    private UnknownOutcomeException() {
      super(
          "the condition did not hold when the driver sent it again, which its first attempt may have caused.");
    }
  }

  private ConditionOutcome() {}

  static boolean changedNothing(Throwable error) {
    return ErrorKind.changedNothing(error, ConditionOutcome::isRefusal);
  }

  /** Throws unless the answer says what happened. */
  static void requireKnown(AsyncResultSet answer) {
    FullConsistency.requireReply(answer.getExecutionInfo());
    if (!answer.wasApplied()
        && !ErrorKind.wereAllRefused(answer.getExecutionInfo(), ConditionOutcome::isRefusal)) {
      throw new UnknownOutcomeException();
    }
  }

  private static boolean isRefusal(Throwable error) {
    return error instanceof UnavailableException unavailable
        ? unavailable.getConsistencyLevel().isSerial()
        : ErrorKind.isRefusal(error);
  }
}
