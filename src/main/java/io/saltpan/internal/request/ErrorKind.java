package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.NodeUnavailableException;
import com.datastax.oss.driver.api.core.RequestThrottlingException;
import com.datastax.oss.driver.api.core.connection.BusyConnectionException;
import com.datastax.oss.driver.api.core.connection.ClosedConnectionException;
import com.datastax.oss.driver.api.core.connection.HeartbeatException;
import com.datastax.oss.driver.api.core.cql.ExecutionInfo;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.BootstrappingException;
import com.datastax.oss.driver.api.core.servererrors.CASWriteUnknownException;
import com.datastax.oss.driver.api.core.servererrors.OverloadedException;
import com.datastax.oss.driver.api.core.servererrors.QueryValidationException;
import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import com.datastax.oss.driver.api.core.servererrors.ReadTimeoutException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import com.datastax.oss.driver.api.core.servererrors.UnavailableException;
import com.datastax.oss.driver.api.core.servererrors.WriteFailureException;
import com.datastax.oss.driver.api.core.servererrors.WriteTimeoutException;
import io.saltpan.CircuitOpenException;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.ServerRefusal;
import java.io.IOException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Classifies a driver's error by whether a retry may help, from most likely to least. */
public enum ErrorKind {
  /** A problem in the cluster that may pass. Only this kind counts against a circuit breaker. */
  TRANSIENT,
  /** The driver's connections or its throttler were full. */
  BUSY,
  PERMANENT;

  /** The server's reason codes TIMEOUT and NODE_DOWN. */
  private static final Set<Integer> REPLICA_UNREACHABLE = Set.of(2, 5);

  /** The server's reason code READ_TOO_MANY_TOMBSTONES. */
  private static final int TOO_MANY_TOMBSTONES = 1;

  /** Whether an error, or one of its causes, is that a read met the server's tombstone limit. */
  public static boolean isTombstoneLimit(Throwable error) {
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof ReadFailureException failure) {
        // Before version 5, the protocol gives no reasons. Tombstones are the usual one.
        return failure.getReasonMap().isEmpty()
            || failure.getReasonMap().containsValue(TOO_MANY_TOMBSTONES);
      }
    }
    return false;
  }

  /** Whether work that failed with a driver's error, or one of Saltpan's, may succeed later. */
  public static boolean mayPass(Throwable error) {
    if (error instanceof OverloadException
        || error instanceof CircuitOpenException
        || error instanceof DeadlineExceededException
        || error instanceof CASWriteUnknownException) {
      return true;
    }
    Throwable cause = error instanceof SaltpanException ? error.getCause() : null;
    return of(cause == null ? error : cause) != PERMANENT;
  }

  static ErrorKind of(Throwable error) {
    if (error instanceof AllNodesFailedException all) {
      return errorsOf(all).map(ErrorKind::of).min(Comparator.naturalOrder()).orElse(TRANSIENT);
    }
    if (error instanceof NodeUnavailableException skipped) {
      // The control connection counts as open too, while those that carry requests may be lost.
      Node node = skipped.getNode();
      return node.getOpenConnections() > 0 && !node.isReconnecting() ? BUSY : TRANSIENT;
    }
    if (error instanceof RequestThrottlingException || error instanceof BusyConnectionException) {
      return BUSY;
    }
    if (error instanceof ReadFailureException failure) {
      return ofReplicas(failure.getReasonMap().values());
    }
    if (error instanceof WriteFailureException failure) {
      return ofReplicas(failure.getReasonMap().values());
    }
    boolean passes =
        error instanceof DriverTimeoutException
            || error instanceof ReadTimeoutException
            || error instanceof WriteTimeoutException
            || error instanceof UnavailableException
            || error instanceof OverloadedException
            || error instanceof BootstrappingException
            || error instanceof ClosedConnectionException
            || error instanceof HeartbeatException
            || error instanceof FullConsistency.TooFewReplicasException
            || error instanceof IOException
            || (error instanceof UnauthorizedException refusal && !ServerRefusal.isDenial(refusal));
    return passes ? TRANSIENT : PERMANENT;
  }

  /** A coordinator may report a replica that just died as a failure, and not as a timeout. */
  private static ErrorKind ofReplicas(Collection<Integer> reasons) {
    return !reasons.isEmpty() && REPLICA_UNREACHABLE.containsAll(reasons) ? TRANSIENT : PERMANENT;
  }

  /** Whether a write that failed this way certainly changed nothing, on any node that was tried. */
  static boolean changedNothing(Throwable error) {
    return changedNothing(error, ErrorKind::isRefusal);
  }

  /** As {@link #changedNothing(Throwable)}, given which errors show that a node did nothing. */
  static boolean changedNothing(Throwable error, Predicate<Throwable> isRefusal) {
    if (error instanceof AllNodesFailedException all) {
      return errorsOf(all).allMatch(isRefusal);
    }
    ExecutionInfo tried = error instanceof DriverException e ? e.getExecutionInfo() : null;
    return isRefusal.test(error)
        && (tried == null
            || (tried.getSpeculativeExecutionCount() == 0 && wereAllRefused(tried, isRefusal)));
  }

  /** Whether the driver's earlier attempts at a request were all refused. */
  static boolean wereAllRefused(ExecutionInfo tried, Predicate<Throwable> isRefusal) {
    return tried.getErrors().stream().allMatch(earlier -> isRefusal.test(earlier.getValue()));
  }

  static boolean isRefusal(Throwable error) {
    return error instanceof QueryValidationException
        || error instanceof UnavailableException
        || error instanceof BootstrappingException
        || error instanceof NodeUnavailableException
        || error instanceof BusyConnectionException
        || error instanceof RequestThrottlingException;
  }

  private static Stream<Throwable> errorsOf(AllNodesFailedException all) {
    return all.getAllErrors().values().stream().flatMap(List::stream);
  }
}
