package io.saltpan.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A program in a JVM of its own, which a test can watch, freeze and kill. */
public class ChildJvm implements AutoCloseable {
  public final Process process;
  public final ConcurrentLinkedQueue<String> lines = new ConcurrentLinkedQueue<>();

  private final Thread reader;

  public ChildJvm(Class<?> main, String contactPoints, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dsaltpan.cassandra=" + contactPoints,
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
    command.addAll(List.of(arguments));
    process = new ProcessBuilder(command).redirectErrorStream(true).start();
    reader = new Thread(() -> process.inputReader(UTF_8).lines().forEach(lines::add));
    reader.setDaemon(true);
    reader.start();
  }

  public long said(String prefix) {
    assertThat(process.isAlive()).as("alive after %s", lines).isTrue();
    return lines.stream().filter(line -> line.startsWith(prefix)).count();
  }

  public void signal(String name) throws IOException, InterruptedException {
    assertThat(new ProcessBuilder("kill", "-" + name, "" + process.pid()).start().waitFor())
        .isZero();
  }

  /** Asks a writer to settle its last write and exit. */
  public void finish() throws IOException, InterruptedException {
    process.getOutputStream().close();
    assertThat(process.waitFor()).as("exit after %s", lines).isZero();
    reader.join();
  }

  /** Kills it, and waits for all that it has printed. */
  public void kill() throws IOException, InterruptedException {
    signal("KILL");
    reader.join();
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }
}
