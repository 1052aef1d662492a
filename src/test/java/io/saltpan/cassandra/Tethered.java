package io.saltpan.cassandra;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs a main class for as long as the parent process lives. The build runs the demo and the
 * benchmarks through this, or they and their nodes would carry on after {@code kill -9} of Maven.
 *
 * <p>The arguments are the class's name and then its own arguments.
 */
public final class Tethered {
  private static final long POLL_NANOS = 200_000_000;

  private Tethered() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Optional<ProcessHandle> parent = ProcessHandle.current().parent();
    Thread watcher = new Thread(() -> exitAfter(parent), "tether");
    watcher.setDaemon(true);
    watcher.start();

    Method main = Class.forName(args[0]).getMethod("main", String[].class);
    main.setAccessible(true);
    try {
      main.invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
    } catch (InvocationTargetException e) {
      // An open session's threads would keep a failed run from ever ending.
      e.getCause().printStackTrace();
      System.exit(1);
    }
  }

  private static void exitAfter(Optional<ProcessHandle> parent) {
    // An orphan gets a new parent at once, while onExit() would wait for the old one to be reaped.
    while (ProcessHandle.current().parent().equals(parent)) {
      LockSupport.parkNanos(POLL_NANOS);
    }
    // Politely, so that JMH forks drop their keyspaces and wardens remove their folders.
    Runtime.getRuntime().addShutdownHook(new Thread(Tethered::endChildren));
    System.exit(1);
  }

  private static void endChildren() {
    ProcessHandle.current().children().forEach(ProcessHandle::destroy);
  }
}
