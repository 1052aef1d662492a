package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.CqlSession;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;

/** Counts the requests that some code makes through a real session. */
final class CountingSession {
  private CountingSession() {}

  static int requestsOf(CqlSession server, Consumer<CqlSession> code) {
    int[] requests = {0};
    code.accept(
        (CqlSession)
            Proxy.newProxyInstance(
                CqlSession.class.getClassLoader(),
                new Class<?>[] {CqlSession.class},
                (proxy, method, arguments) -> {
                  if (method.getName().matches("(execute|prepare).*")) {
                    requests[0]++;
                  }
                  try {
                    return method.invoke(server, arguments);
                  } catch (InvocationTargetException e) {
                    throw e.getTargetException();
                  }
                }));
    return requests[0];
  }
}
