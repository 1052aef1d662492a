package io.saltpan.cassandra;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A server process that a {@link Warden} runs for this JVM, and so cannot outlive it. */
final class GuardedProcess implements AutoCloseable {
  private final Process warden;
  private volatile Optional<ProcessHandle> server = Optional.empty();

  /** Hands the folder over to a new warden. The command runs on {@link #start()}. */
  GuardedProcess(Path folder, List<String> serverCommand) throws IOException {
    Files.createFile(folder.resolve(Warden.LOG));
    List<String> command = new ArrayList<>();
    command.add(Jdks.currentJava().toString());
    // Small, and with nothing of the JVM's own on the standard output that carries the answers.
    command.addAll(List.of("-Xmx64m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xlog:disable"));
    command.addAll(List.of("-cp", wardenClassPath(), Warden.class.getName(), folder.toString()));
    command.addAll(serverCommand);
    warden = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
  }

  private static String wardenClassPath() throws IOException {
    try {
      return Path.of(Warden.class.getProtectionDomain().getCodeSource().getLocation().toURI())
          .toString();
    } catch (URISyntaxException e) {
      throw new IOException(e);
    }
  }

  synchronized void start() {
    try {
      warden.getOutputStream().write('\n');
      warden.getOutputStream().flush();
      String answer = warden.inputReader(UTF_8).readLine();
      if (answer == null || !answer.matches("\\d+")) {
        throw new IOException(answer == null ? "its warden has exited" : answer);
      }
      server = ProcessHandle.of(Long.parseLong(answer));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot run Cassandra: " + e.getMessage(), e);
    }
  }

  boolean isAlive() {
    return server.filter(ProcessHandle::isAlive).isPresent();
  }

  /** Returns once the process is gone and its ports are free. */
  void kill() {
    server.ifPresent(ProcessHandle::destroyForcibly);
    if (!Patience.until(() -> !isAlive())) {
      throw new IllegalStateException("Cassandra survived kill -9 as process " + server);
    }
  }

  /** Java itself can only terminate and kill. Every POSIX shell has the rest built in. */
  void signal(String name) {
    long pid =
        server
            .filter(ProcessHandle::isAlive)
            .orElseThrow(
                () -> new IllegalStateException("The node is not running. Restart it first."))
            .pid();
    try {
      Process kill = new ProcessBuilder("sh", "-c", "kill -s " + name + " " + pid).start();
      if (kill.onExit().join().exitValue() != 0) {
        throw new IOException(new String(kill.getErrorStream().readAllBytes(), UTF_8));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot send SIG" + name + " to process " + pid, e);
    }
  }

  /** Returns once the process and its folder are gone. */
  @Override
  public void close() {
    server.ifPresent(ProcessHandle::destroyForcibly);
    try {
      warden.getOutputStream().close();
    } catch (IOException e) {
      warden.destroy();
    }
    warden.onExit().join();
  }
}
