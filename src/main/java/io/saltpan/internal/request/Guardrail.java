package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognises the errors with which the server enforces its guardrails. */
public final class Guardrail {
  static final String USER_TIMESTAMPS = "user_timestamps";
  static final String PAGE_SIZE = "page_size";
  static final String PARTITION_KEYS = "partition_keys_in_select";
  static final String IN_PRODUCT = "in_select_cartesian_product";

  /** Stands for all of the thresholds on a read's bytes, since they share one reason code. */
  static final String READ_SIZE = "read_size";

  private static final int READ_SIZE_REASON = 4;
  private static final Pattern VIOLATION = Pattern.compile("Guardrail (\\w+) violated");

  /** Bounds the search, since a chain of causes can be cyclic. */
  private static final int MAX_CAUSES = 16;

  private Guardrail() {}

  /**
   * The name of the guardrail behind an error or one of its causes, such as {@code
   * user_timestamps}. Unlike the rest of the server's text, the name holds no row values.
   */
  public static Optional<String> violatedBy(Throwable error) {
    return Stream.iterate(error, Objects::nonNull, Throwable::getCause)
        .limit(MAX_CAUSES)
        .flatMap(cause -> namedIn(cause).stream())
        .findFirst();
  }

  /** What to append to the message about an error: nothing, unless a guardrail caused it. */
  public static String explain(Throwable error) {
    return violatedBy(error)
        .map(name -> " The server's guardrail " + name + " refused it. " + remedyFor(name))
        .orElse("");
  }

  private static String remedyFor(String name) {
    return name.equals(READ_SIZE)
        ? "Raise the fail threshold of local_read_size, coordinator_read_size or row_index_read_size."
        : "Change the call, or relax that guardrail.";
  }

  private static Optional<String> namedIn(Throwable error) {
    if (error instanceof ReadFailureException failure
        && failure.getReasonMap().containsValue(READ_SIZE_REASON)) {
      return Optional.of(READ_SIZE);
    }
    Matcher violation = VIOLATION.matcher(String.valueOf(error.getMessage()));
    boolean named = error instanceof InvalidQueryException && violation.lookingAt();
    return named ? Optional.of(violation.group(1)) : Optional.empty();
  }
}
