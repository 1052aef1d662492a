package io.saltpan.internal.request;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchStatementBuilder;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Meters;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One request that the {@link PutCombiner} makes of several puts, and its outcome for each. */
final class CombinedPuts {
  /** A put's own wait for the request, which its call may cancel without harm to the others. */
  private final class Share extends CompletableFuture<Void> {
    final RetryingRequest put;

    Share(RetryingRequest put) {
      this.put = put;
    }

    @Override
    public boolean cancel(boolean interrupt) {
      CancellationException cancellation = new CancellationException();
      if (completeExceptionally(cancellation)) {
        put.failed(cancellation);
        if (cancelled.incrementAndGet() == shares.size()) {
          request.cancel(false);
        }
      }
      return isCancelled();
    }
  }

  private final RequestEngine engine;
  private final List<Share> shares = new ArrayList<>();
  private final BatchStatementBuilder batch = BatchStatement.builder(BatchType.UNLOGGED);
  private final AtomicInteger cancelled = new AtomicInteger();
  private final AtomicInteger succeededAlone = new AtomicInteger();
  private CompletableFuture<?> request = Futures.done();

  CombinedPuts(RequestEngine engine) {
    this.engine = engine;
  }

  /** Sends those of the puts whose calls go on, and gives the end of the request. */
  CompletableFuture<?> send(List<RetryingRequest> puts) {
    for (RetryingRequest put : puts) {
      List<BoundStatement> statements = bind(put);
      if (statements == null) {
        var unused = put.sendAlone();
      } else if (put.beginOrRelease()) {
        statements.forEach(batch::addStatement);
        shares.add(new Share(put));
      }
    }
    if (shares.isEmpty()) {
      return Futures.done();
    }
    call().applyOptions(batch);
    CompletableFuture<AsyncResultSet> reply =
        Futures.start(() -> engine.execute(batch.setIdempotence(true).build()));
    request = reply;
    shares.forEach(share -> share.put.watch(share));
    Futures.onEnd(reply, this::ended);
    return reply;
  }

  /** Any of the calls: they have the same table, consistency level and profile. */
  private Call call() {
    return shares.get(0).put.call;
  }

  /** A put's statements with its timestamp, or null if they cannot be sent now. */
  private @Nullable List<BoundStatement> bind(RetryingRequest put) {
    try {
      List<BoundStatement> bound = new ArrayList<>(1);
      for (LazyStatement.WithValues each :
          requireNonNull(put.request.combinable()).timestamped().get()) {
        CompletableFuture<PreparedStatement> prepared = each.statement().prepare(engine.session());
        if (!prepared.isDone() || prepared.isCompletedExceptionally()) {
          stopCombiningIfRefused(prepared, put.call.limits());
          return null;
        }
        bound.add(each.builder(prepared.join()).build());
      }
      return bound;
    } catch (RuntimeException e) {
      // Sent alone, the put either works or reports its own error.
      return null;
    }
  }

  private static void stopCombiningIfRefused(CompletableFuture<?> prepared, LearnedLimits limits) {
    Futures.onEnd(
        prepared,
        (statement, error) -> {
          if (error != null && ErrorKind.of(error) == ErrorKind.PERMANENT) {
            limits.putsPerRequest.refused(2);
          }
        });
  }

  private void ended(AsyncResultSet answer, @Nullable Throwable error) {
    boolean permanent = error != null && ErrorKind.of(error) == ErrorKind.PERMANENT;
    if (error == null) {
      call().meters().count(Meters.Event.COMBINED_PUT, shares.size());
    } else if (Guardrail.violatedBy(error).orElse("").equals(Guardrail.USER_TIMESTAMPS)) {
      call().limits().putsPerRequest.refused(2);
    }
    for (Share share : shares) {
      if (!share.complete(null)) {
        continue;
      }
      if (error != null && permanent) {
        // The error may be due to any one row. A repeat is harmless, since the timestamp stays.
        share.put.noteEffectOf(error);
        Futures.onEnd(share.put.sendAlone(), this::endedAlone);
      } else {
        share.put.ended(answer, error);
      }
    }
  }

  /** If every put works alone, the server has refused the batch for its size or for its form. */
  private void endedAlone(Object unused, @Nullable Throwable error) {
    if (error == null && succeededAlone.incrementAndGet() == shares.size()) {
      call().limits().putsPerRequest.refused(shares.size());
    }
  }
}
