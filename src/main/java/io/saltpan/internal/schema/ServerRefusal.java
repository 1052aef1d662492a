package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells apart the server's reasons for refusing a request, such as a missing permission or a
 * guardrail. They share two error codes, so only their text differs.
 */
public final class ServerRefusal {
  private static final Pattern MISSING_PERMISSION =
      Pattern.compile("has no (\\w+) permission on <table (\\w+)\\.(\\w+)>");
  private static final Pattern DISALLOWED_LEVELS =
      Pattern.compile("Guardrail (read|write)_consistency_levels violated: [^\\[]*\\[([\\w, ]+)]");

  private static final Pattern MISSING_TABLE =
      Pattern.compile("table \\w+ does not exist|unconfigured table");

  private ServerRefusal() {}

  /** The server gives the same code when it cannot read the permissions, which is transient. */
  public static boolean isDenial(DriverException error) {
    return error instanceof UnauthorizedException
        && !says(error, "Unable to perform authorization");
  }

  /** Whether a node has a new table in its schema, but has not opened its storage yet. */
  public static boolean isHalfCreated(RuntimeException error) {
    return error instanceof DriverException failure && says(failure, "Unknown CF");
  }

  /**
   * Whether a request failed, directly or as the cause of this error, since its table is unknown.
   */
  public static boolean isMissingTable(Throwable error) {
    Throwable cause = error instanceof DriverException ? error : error.getCause();
    return cause instanceof InvalidQueryException invalid
        && MISSING_TABLE.matcher(text(invalid)).lookingAt();
  }

  public static boolean isMissingColumn(DriverException error) {
    return says(error, "Undefined column name");
  }

  static boolean isGuardrail(DriverException error) {
    return error instanceof InvalidQueryException && text(error).startsWith("Guardrail ");
  }

  /**
   * Why a statement was refused, as a clause for an error message, or empty if the error is
   * transient. It may quote the server, so the statement must hold no row values.
   */
  static Optional<String> explain(DriverException error, TableName table) {
    if (error instanceof InvalidQueryException) {
      return Optional.of(explainInvalid(error));
    }
    return isDenial(error) ? Optional.of(explainDenial(error, table)) : Optional.empty();
  }

  private static String explainInvalid(DriverException error) {
    if (says(error, "Guardrail user_timestamps violated")) {
      return "the server's guardrail user_timestamps_enabled forbids USING TIMESTAMP";
    }
    // The level is taken from the error, since a write's serial level is checked too.
    Matcher levels = DISALLOWED_LEVELS.matcher(text(error));
    if (levels.find()) {
      return "the server's guardrail %1$s_consistency_levels_disallowed forbids %1$ss at %2$s"
          .formatted(levels.group(1), levels.group(2));
    }
    return quote(error);
  }

  private static String explainDenial(DriverException error, TableName table) {
    // The statement restricts a masked column, and the role has neither UNMASK nor SELECT_MASKED.
    if (says(error, "no UNMASK")) {
      return grant("UNMASK", table);
    }
    // The permission is taken from the error, since a table with a view needs more than MODIFY.
    Matcher missing = MISSING_PERMISSION.matcher(text(error));
    return missing.find()
        ? grant(missing.group(1), new TableName(missing.group(2), missing.group(3)))
        : quote(error);
  }

  /** What to append to the message about an error: nothing, unless a permission is missing. */
  public static String explainMissingGrant(Throwable error) {
    Throwable cause = error instanceof DriverException ? error : error.getCause();
    if (!(cause instanceof UnauthorizedException denial)) {
      return "";
    }
    Matcher missing = MISSING_PERMISSION.matcher(text(denial));
    return missing.find()
        ? " Run GRANT %s ON %s TO <role>."
            .formatted(missing.group(1), new TableName(missing.group(2), missing.group(3)))
        : "";
  }

  /** The clause about a missing permission. */
  public static String grant(String permission, TableName table) {
    return "this role lacks a permission. Run GRANT %s ON %s TO <role>"
        .formatted(permission, table);
  }

  private static String quote(DriverException error) {
    return "the server answers \"" + text(error) + "\"";
  }

  static boolean says(DriverException error, String words) {
    return text(error).contains(words);
  }

  private static String text(DriverException error) {
    return String.valueOf(error.getMessage());
  }
}
