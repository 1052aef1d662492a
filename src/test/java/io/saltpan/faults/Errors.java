package io.saltpan.faults;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.NodeUnavailableException;
import com.datastax.oss.driver.api.core.RequestThrottlingException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.OverloadedException;
import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import com.datastax.oss.driver.api.core.servererrors.UnavailableException;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The driver's errors, for scripted replies. */
public final class Errors {
  private static final Node NODE = Db.SESSION.getMetadata().getNodes().values().iterator().next();

  private Errors() {}

  public static DriverException timeout() {
    return new DriverTimeoutException("Query timed out");
  }

  public static DriverException unavailable() {
    return new UnavailableException(NODE, ConsistencyLevel.QUORUM, 2, 1);
  }

  static DriverException overloaded() {
    return new OverloadedException(NODE);
  }

  static DriverException permissionsUnreadable() {
    return new UnauthorizedException(NODE, "Unable to perform authorization of permissions");
  }

  static DriverException throttled() {
    return new RequestThrottlingException("The session has reached its capacity");
  }

  public static DriverException invalid(String message) {
    return new InvalidQueryException(NODE, message);
  }

  static DriverException tooManyTombstones() {
    return readFailure(1);
  }

  static DriverException replicaTimedOut() {
    return readFailure(2);
  }

  private static DriverException readFailure(int reason) {
    return new ReadFailureException(
        NODE,
        ConsistencyLevel.ONE,
        0,
        1,
        1,
        false,
        Map.of(InetAddress.getLoopbackAddress(), reason));
  }

  /** The driver found no connection with room on a node that has one open. */
  static DriverException skippedNode(boolean reconnecting) {
    InvocationHandler state =
        (proxy, method, arguments) ->
            method.getName().equals("isReconnecting")
                ? reconnecting
                : method.invoke(NODE, arguments);
    Object node =
        Proxy.newProxyInstance(Node.class.getClassLoader(), new Class<?>[] {Node.class}, state);
    return onEveryNode(new NodeUnavailableException((Node) node));
  }

  static DriverException onEveryNode(Throwable... errors) {
    return AllNodesFailedException.fromErrors(
        Stream.of(errors).map(error -> Map.entry(NODE, error)).toList());
  }

  /** Applies a request, and loses its reply. */
  public static CompletableFuture<AsyncResultSet> lose(Script.Sent sent) {
    return sent.execute().thenCompose(answer -> CompletableFuture.failedFuture(timeout()));
  }

  /** Sends a request over a network that loses some requests and replies, and delays others. */
  public static CompletableFuture<AsyncResultSet> unreliably(Script.Sent sent, Random random) {
    Executor later = CompletableFuture.delayedExecutor(random.nextInt(30), TimeUnit.MILLISECONDS);
    return switch (random.nextInt(sent.isRead() ? 100 : 20)) {
      case 0 -> lose(sent);
      case 1 -> CompletableFuture.failedFuture(timeout());
      case 2, 3 ->
          CompletableFuture.runAsync(() -> {}, later).thenCompose(unused -> sent.execute());
      default -> sent.execute();
    };
  }
}
