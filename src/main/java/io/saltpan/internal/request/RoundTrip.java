package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.schema.ServerRefusal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Requests that are sent and awaited together, and fail once any has no attempts left. */
final class RoundTrip {

  /** How many buckets an error names in its message, and how many causes it keeps. */
  private static final int MAX_LISTED = 16;

  final CompletableFuture<List<AsyncResultSet>> answers = new CompletableFuture<>();
  final List<RetryingRequest> requests;

  private final Call call;
  private final AtomicInteger unanswered;

  RoundTrip(Call call, List<? extends Request> batch) {
    this.call = call;
    this.unanswered = new AtomicInteger(batch.size());
    this.requests = new ArrayList<>(batch.size());
    for (Request request : batch) {
      requests.add(new RetryingRequest(call, this, request));
    }
  }

  /** Lets no further attempt start, so that what may have been applied is known. */
  void stop() {
    requests.forEach(RetryingRequest::stop);
  }

  /** Counts an answer, and completes {@link #answers} with the last one. */
  void answered() {
    if (unanswered.decrementAndGet() == 0) {
      List<AsyncResultSet> all = new ArrayList<>(requests.size());
      requests.forEach(request -> all.add(Objects.requireNonNull(request.answer())));
      call.endedRoundTrip();
      answers.complete(all);
    }
  }

  /** Ends the round trip so that its caller can send other requests instead. */
  void abandon(ListTooLongException reason) {
    stop();
    answers.completeExceptionally(reason);
  }

  /** Fails the round trip, because one of its requests will not be tried again. */
  void fail(Throwable error, ErrorKind kind, int attempts) {
    stop();
    List<RetryingRequest> failing =
        requests.stream().filter(s -> s.answer() == null && s.error() != null).toList();
    List<Integer> buckets = bucketsOf(failing);
    // The driver's message is left to the cause, since the server may quote values in it.
    String message =
        "%s: %s failed with %s after %d attempt(s)."
                .formatted(
                    call.table(), describe(buckets), error.getClass().getSimpleName(), attempts)
            + (ErrorKind.isTombstoneLimit(error)
                ? " It met more deleted or expired rows than the server's tombstone_failure_threshold. Read a narrower range, or wait until they are compacted away."
                : "")
            + Guardrail.explain(error)
            + ServerRefusal.explainMissingGrant(error);
    SaltpanException failure =
        kind == ErrorKind.BUSY
            ? new OverloadException(message, error, call.mayHaveWritten())
            : new RequestFailedException(
                message, error, call.mayHaveWritten(), call.table(), buckets);
    errorsOf(failing).stream().filter(e -> !e.equals(error)).forEach(failure::addSuppressed);
    if (kind == ErrorKind.TRANSIENT) {
      call.permits.recordClusterFailure(
          failure, scopesOf(failing.stream().filter(RetryingRequest::isClusterAtFault).toList()));
    }
    answers.completeExceptionally(failure);
  }

  /** The error for a deadline that passes while this round trip is unanswered. */
  DeadlineExceededException late() {
    List<RetryingRequest> waiting = requests.stream().filter(s -> s.answer() == null).toList();
    List<Throwable> errors = errorsOf(waiting);
    List<Integer> buckets = bucketsOf(waiting);
    DeadlineExceededException late =
        new DeadlineExceededException(
            "%s: no answer for %s within the deadline of %d ms."
                .formatted(call.table(), describe(buckets), call.timeout().toMillis()),
            errors.isEmpty() ? null : errors.get(0),
            call.mayHaveWritten(),
            call.table(),
            buckets);
    errors.stream().skip(1).forEach(late::addSuppressed);
    List<RetryingRequest> failing =
        waiting.stream().filter(RetryingRequest::isClusterAtFault).toList();
    if (!failing.isEmpty()) {
      call.permits.recordClusterFailure(late, scopesOf(failing));
    }
    return late;
  }

  /** The replicas that some requests need, as {@link ReplicaBreakers} names them. */
  Set<String> scopesOf(List<RetryingRequest> some) {
    ReplicaChooser chooser = call.engine.replicas;
    Set<String> scopes = new HashSet<>();
    for (RetryingRequest each : some) {
      Set<Node> replicas = each.request.replicas(chooser);
      boolean ofTokens = replicas.isEmpty() && call.operation() == Operation.SCAN;
      scopes.add(
          ofTokens
              ? ReplicaBreakers.scopeOfScans(call.level())
              : ReplicaBreakers.scope(replicas, call.level(), chooser.nodeCount()));
    }
    return scopes;
  }

  private static List<Throwable> errorsOf(List<RetryingRequest> some) {
    return some.stream()
        .map(RetryingRequest::error)
        .filter(Objects::nonNull)
        .distinct()
        .limit(MAX_LISTED)
        .toList();
  }

  private static List<Integer> bucketsOf(List<RetryingRequest> some) {
    return some.stream().flatMap(s -> s.request.buckets().stream()).distinct().sorted().toList();
  }

  private String describe(List<Integer> buckets) {
    if (call.operation() == Operation.ADD || call.operation() == Operation.RESET) {
      // Slots are in no bucket.
      return "a request";
    } else if (buckets.isEmpty()) {
      return switch (call.operation()) {
        case SCAN -> "the scan";
        case JOB -> "a step of the job";
        default -> "the period index";
      };
    } else if (buckets.size() == 1) {
      return "bucket " + buckets.get(0);
    }
    return buckets.size() <= MAX_LISTED ? "buckets " + buckets : buckets.size() + " buckets";
  }
}
