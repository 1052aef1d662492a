package io.saltpan.cli;

import io.saltpan.SaltpanException;
import java.util.Map;

/** Ends a command with a message for the operator and an exit code. */
final class Failure extends RuntimeException {
  static final int FAILED = 1;
  static final int BAD_INPUT = 2;
  static final int NO_CONNECTION = 3;
  static final int NOT_CONFIRMED = 4;

  /** The library's messages name its methods. These are the words for them here. */
  private static final Map<String, String> COMMAND_WORDS =
      Map.of(
          "pendingResize().run()", "the command resume",
          "call pendingResize().cancel()", "run the command cancel",
          "Run or cancel pendingResize()", "Resume or cancel it",
          "Call pauseAutoResize(), and then run pendingResize()",
              "Pause it with the command auto-resize, and then run resume",
          "noOtherClients()", "--no-other-clients",
          "assumeNoTtls()", "--assume-no-ttls",
          "fromNextPeriod()", "--next-period",
          "from(…)", "--from",
          "last(…)", "--last",
          "Run upgrade()", "Run the command upgrade");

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
    String message = String.valueOf(error.getMessage());
    for (Map.Entry<String, String> words : COMMAND_WORDS.entrySet()) {
      message = message.replace(words.getKey(), words.getValue());
    }
    if (error instanceof IllegalArgumentException) {
      return badInput(message);
    }
    return new Failure(
        FAILED,
        error instanceof SaltpanException
            ? message
            : error.getClass().getSimpleName() + ": " + message);
  }
}
