package io.saltpan.cli;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import io.saltpan.SaltpanException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Ends a command with a message for the operator and an exit code. */
final class Failure extends RuntimeException {
  static final int FAILED = 1;
  static final int BAD_INPUT = 2;
  static final int NO_CONNECTION = 3;
  static final int NOT_CONFIRMED = 4;

  /** The library refuses a job up front as it does bad input, also for the server's reasons. */
  private static final Pattern SERVERS_REASON = Pattern.compile("Run GRANT |server's guardrail ");

  final int exitCode;

  Failure(int exitCode, String message) {
    super(message);
    this.exitCode = exitCode;
  }

  static Failure badInput(String message) {
    return new Failure(BAD_INPUT, message);
  }

  static Failure of(Exception error) {
    if (error instanceof Failure own) {
      return own;
    }
    if (error instanceof AllNodesFailedException) {
      return new Failure(FAILED, "no node could serve a request." + firstNodeError(error));
    }
    String message = CommandWords.of(String.valueOf(error.getMessage()));
    if (error instanceof IllegalArgumentException) {
      return new Failure(SERVERS_REASON.matcher(message).find() ? FAILED : BAD_INPUT, message);
    }
    return new Failure(
        FAILED,
        error instanceof SaltpanException
            ? message + firstNodeError(error.getCause())
            : error.getClass().getSimpleName() + ": " + message);
  }

  /**
   * Why the driver found no node. Its own message is a dump, and the library's has only a class.
   */
  private static String firstNodeError(@Nullable Throwable error) {
    if (!(error instanceof AllNodesFailedException all)) {
      return "";
    }
    return all.getAllErrors().values().stream()
        .flatMap(List::stream)
        .findFirst()
        .map(first -> " " + first.getMessage())
        .orElse(" No node is available.");
  }
}
