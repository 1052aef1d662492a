package io.saltpan.testing;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.context.DriverContext;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.time.TimestampGenerator;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** Wraps a real session, so that a test sees every statement, those for stored layouts too. */
public final class Sessions {
  private Sessions() {}

  /** A session that shows each statement to a hook first. The hook may throw in its place. */
  public static CqlSession intercept(CqlSession server, Consumer<Object> hook) {
    return observe(server, "execute.*", hook);
  }

  /** A session whose asynchronous statements a function answers. On null, the server does. */
  public static CqlSession answering(
      CqlSession server, Function<Statement<?>, CompletionStage<AsyncResultSet>> answers) {
    return proxy(
        server,
        (method, request) ->
            method.equals("executeAsync") && request instanceof Statement<?> statement
                ? answers.apply(statement)
                : null);
  }

  /** A session that runs an action before it prepares any statement. */
  public static CqlSession beforePreparing(CqlSession server, Runnable action) {
    return observe(server, "prepare.*", statement -> action.run());
  }

  /** A session that takes the timestamps of writes, in microseconds, from a function. */
  public static CqlSession withTimestamps(CqlSession server, LongSupplier micros) {
    TimestampGenerator generator =
        new TimestampGenerator() {
          @Override
          public long next() {
            return micros.getAsLong();
          }

          @Override
          public void close() {}
        };
    DriverContext context =
        overriding(DriverContext.class, server.getContext(), "getTimestampGenerator", generator);
    return overriding(CqlSession.class, server, "getContext", context);
  }

  private static <T> T overriding(Class<T> type, T target, String getter, Object value) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals(getter) ? value : method.invoke(target, arguments);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              }
            }));
  }

  /** How many statements some code prepares or executes. */
  public static int requestsOf(CqlSession server, Consumer<CqlSession> code) {
    AtomicInteger requests = new AtomicInteger();
    code.accept(observe(server, "(execute|prepare).*", request -> requests.incrementAndGet()));
    return requests.get();
  }

  private static CqlSession observe(CqlSession server, String methods, Consumer<Object> hook) {
    return proxy(
        server,
        (method, request) -> {
          if (method.matches(methods)) {
            hook.accept(request);
          }
          return null;
        });
  }

  /** {@code results} is given a method's name and first argument. On null, the server is called. */
  private static CqlSession proxy(CqlSession server, BiFunction<String, Object, Object> results) {
    return (CqlSession)
        Proxy.newProxyInstance(
            CqlSession.class.getClassLoader(),
            new Class<?>[] {CqlSession.class},
            (proxy, method, arguments) -> {
              Object result =
                  arguments == null ? null : results.apply(method.getName(), arguments[0]);
              try {
                return result != null ? result : method.invoke(server, arguments);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              }
            });
  }
}
