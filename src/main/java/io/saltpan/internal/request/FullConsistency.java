package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.NodeUnavailableException;
import com.datastax.oss.driver.api.core.cql.ExecutionInfo;
import com.datastax.oss.driver.api.core.cql.Statement;
import io.saltpan.SaltpanException;

/**
 * Checks that a request was answered at the consistency level that it asked for. The session's
 * retry policy is the user's, and may turn a failure into a success: it can try again at a lower
 * level, or ignore the error.
 */
public final class FullConsistency {

  /** An answer from too few replicas. {@link ErrorKind} counts it as transient. */
  static final class TooFewReplicasException extends SaltpanException {
    private TooFewReplicasException(String policyDid) {
      super(
          "too few replicas answered, and the driver's retry policy %s. Try again when they are up."
              .formatted(policyDid));
    }
  }

  private FullConsistency() {}

  /** Throws a transient error if the retry policy ignored a failure or lowered the level. */
  public static void require(ConsistencyLevel level, ExecutionInfo answer) {
    requireReply(answer);
    // A node that the driver skipped is listed as an error, but no policy was asked about it.
    boolean retried =
        answer.getErrors().stream()
            .anyMatch(e -> !(e.getValue() instanceof NodeUnavailableException));
    // The request is that of the attempt which was answered, as the policy changed it.
    boolean atLevel =
        answer.getRequest() instanceof Statement<?> statement
            && level.equals(statement.getConsistencyLevel());
    if (retried && !atLevel) {
      throw new TooFewReplicasException("lowered the consistency level");
    }
  }

  /** Throws if the retry policy ignored a failure, for which the driver makes up a result. */
  static void requireReply(ExecutionInfo answer) {
    if (answer.getResponseSizeInBytes() < 0) {
      throw new TooFewReplicasException("ignored that");
    }
  }
}
