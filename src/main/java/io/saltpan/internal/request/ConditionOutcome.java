package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.ExecutionInfo;
import com.datastax.oss.driver.api.core.servererrors.UnavailableException;
import io.saltpan.SaltpanException;
import java.util.List;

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
    if (error instanceof AllNodesFailedException all) {
      return all.getAllErrors().values().stream()
          .flatMap(List::stream)
          .allMatch(ConditionOutcome::isRefusal);
    }
    ExecutionInfo tried = error instanceof DriverException e ? e.getExecutionInfo() : null;
    return isRefusal(error) && (tried == null || wereAllRefused(tried));
  }

  /** Throws unless the answer says what happened. */
  static void requireKnown(AsyncResultSet answer) {
    FullConsistency.requireReply(answer.getExecutionInfo());
    if (!answer.wasApplied() && !wereAllRefused(answer.getExecutionInfo())) {
      throw new UnknownOutcomeException();
    }
  }

  private static boolean wereAllRefused(ExecutionInfo tried) {
    return tried.getErrors().stream().allMatch(earlier -> isRefusal(earlier.getValue()));
  }

  private static boolean isRefusal(Throwable error) {
    return error instanceof UnavailableException unavailable
        ? unavailable.getConsistencyLevel().isSerial()
        : ErrorKind.isRefusal(error);
  }
}
