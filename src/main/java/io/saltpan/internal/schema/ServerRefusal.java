package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;

/**
 * Tells apart the server's reasons for refusing a request, such as a missing permission or a
 * guardrail. They share two error codes, so only their text differs.
 */
public final class ServerRefusal {
  private ServerRefusal() {}

  /**
   * The server uses the same code when it cannot read the permissions, which is a transient
   * failure.
   */
  public static boolean isDenial(DriverException error) {
    return error instanceof UnauthorizedException
        && !says(error, "Unable to perform authorization");
  }

  /** Whether a node has a new table in its schema, but has not opened its storage yet. */
  public static boolean isHalfCreated(RuntimeException error) {
    return error instanceof DriverException failure && says(failure, "Unknown CF");
  }

  static boolean isGuardrail(DriverException error) {
    return error instanceof InvalidQueryException && text(error).startsWith("Guardrail ");
  }

  /** Whether a query restricts a masked column, with neither UNMASK nor SELECT_MASKED. */
  static boolean isAboutMasks(DriverException error) {
    return error instanceof UnauthorizedException && says(error, "no UNMASK");
  }

  static boolean says(DriverException error, String words) {
    return text(error).contains(words);
  }

  static String text(DriverException error) {
    return String.valueOf(error.getMessage());
  }
}
