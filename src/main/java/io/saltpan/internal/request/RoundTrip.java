package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Requests that are sent together and awaited together: one round trip. It fails as soon as one of
 * them has no attempts left.
 */
final class RoundTrip {

  /** How many buckets an error names in its message, and how many causes it keeps. */
  private static final int MAX_LISTED = 16;

  final CompletableFuture<List<AsyncResultSet>> answers = new CompletableFuture<>();
  final List<RetryingRequest> sendings;

  private final Call call;
  private final AtomicInteger unanswered;

  RoundTrip(Call call, List<? extends Request> requests) {
    this.call = call;
    this.unanswered = new AtomicInteger(requests.size());
    this.sendings = new ArrayList<>(requests.size());
    for (Request request : requests) {
      sendings.add(new RetryingRequest(call, this, request));
    }
  }

  /** Lets no further attempt start, so that what may have been applied is known. */
  void stop() {
    sendings.forEach(RetryingRequest::stop);
  }

  /** Hears that one more request has its answer. */
  void answered() {
    if (unanswered.decrementAndGet() == 0) {
      List<AsyncResultSet> all = new ArrayList<>(sendings.size());
      sendings.forEach(sending -> all.add(Objects.requireNonNull(sending.answer())));
      call.endedRoundTrip();
      answers.complete(all);
    }
  }

  /** Ends the wave so that its caller can send other requests instead. */
  void abandon(ListTooLongException reason) {
    stop();
    answers.completeExceptionally(reason);
  }

  /** Hears that a request will not be tried again. */
  void fail(Throwable error, ErrorKind fault, int attempts) {
    stop();
    List<RetryingRequest> failing =
        sendings.stream().filter(s -> s.answer() == null && s.error() != null).toList();
    List<Integer> buckets = bucketsOf(failing);
    // The driver's message is left to the cause, since the server may quote values in it.
    String message =
        "%s: %s failed with %s after %d attempt(s)."
                .formatted(
                    call.table(), describe(buckets), error.getClass().getSimpleName(), attempts)
            + Guardrail.explain(error);
    SaltpanException failure =
        fault == ErrorKind.BUSY
            ? new OverloadException(message, error, call.mayHaveWritten())
            : new RequestFailedException(
                message, error, call.mayHaveWritten(), call.table(), buckets);
    errorsOf(failing).stream().filter(e -> !e.equals(error)).forEach(failure::addSuppressed);
    if (fault == ErrorKind.TRANSIENT) {
      call.admission.blameCluster(failure);
    }
    answers.completeExceptionally(failure);
  }

  /** The error for a deadline that passes while this wave is out. */
  DeadlineExceededException late() {
    List<RetryingRequest> waiting = sendings.stream().filter(s -> s.answer() == null).toList();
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
    if (waiting.stream().anyMatch(RetryingRequest::isAiling)) {
      call.admission.blameCluster(late);
    }
    return late;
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

  private static String describe(List<Integer> buckets) {
    if (buckets.size() == 1) {
      return "bucket " + buckets.get(0);
    }
    return buckets.size() <= MAX_LISTED ? "buckets " + buckets : buckets.size() + " buckets";
  }
}
