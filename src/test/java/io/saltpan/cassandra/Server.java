package io.saltpan.cassandra;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The server's jars and a JDK that can run them. The build resolves the jars apart from the
 * project's dependencies, because their Guava, Caffeine and Netty clash with the library's.
 */
record Server(Path java, List<String> jars) {
  private static final String JAR_LIST = "/cassandra-jars.txt";

  static Server resolved() {
    try (InputStream in = Server.class.getResourceAsStream(JAR_LIST)) {
      if (in == null) {
        throw new IllegalStateException(
            JAR_LIST + " is not on the class path. Run mvn test-compile to write it.");
      }
      return new Server(
          Jdks.javaForServer(), new String(in.readAllBytes(), UTF_8).lines().toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String version() {
    // A Maven repository keeps each jar in a folder named after its version.
    return jar("cassandra-all-").getParent().getFileName().toString();
  }

  List<String> command(List<String> jvmOptions) {
    List<String> command = new ArrayList<>();
    command.add(java.toString());
    command.add("-javaagent:" + jar("jamm-"));
    command.addAll(jvmOptions);
    command.addAll(List.of("-cp", String.join(File.pathSeparator, jars)));
    command.add("org.apache.cassandra.service.CassandraDaemon");
    return command;
  }

  private Path jar(String prefix) {
    return jars.stream()
        .map(Path::of)
        .filter(jar -> jar.getFileName().toString().startsWith(prefix))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(JAR_LIST + " lacks " + prefix + "*.jar"));
  }
}
