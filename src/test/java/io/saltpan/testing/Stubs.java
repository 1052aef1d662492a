package io.saltpan.testing;

import java.lang.reflect.Proxy;
import java.util.Map;

/** Stands in for the driver's results. */
public final class Stubs {
  private Stubs() {}

  /** An object whose methods return the results given for their names, or else null. */
  public static <T> T stub(Class<T> type, Map<String, Object> results) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> results.get(method.getName())));
  }
}
