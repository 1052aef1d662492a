package io.saltpan.cassandra;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * A small JVM between a server and its owner, which kills the server and removes its folder when
 * the owner is gone.
 *
 * <p>Neither could do that itself: an owner ended by {@code kill -9} runs no hooks, and a frozen
 * server notices nothing. But however the owner ends, the system closes its pipe to this process.
 *
 * <p>The arguments are the folder and the server's command. Each byte on standard input starts the
 * server, and is answered with a line: its process id, or why it could not be run.
 */
final class Warden {
  static final String LOG = "server.log";

  private final Path folder;
  private final List<String> command;
  private Process server;
  private boolean ending;

  private Warden(Path folder, List<String> command) {
    this.folder = folder;
    this.command = command;
  }

  public static void main(String[] args) throws IOException {
    Warden warden = new Warden(Path.of(args[0]), List.of(args).subList(1, args.length));
    // As a hook this also covers Ctrl-C, which reaches every process in the group.
    Runtime.getRuntime().addShutdownHook(new Thread(warden::cleanUp));
    while (System.in.read() != -1) {
      warden.startServer();
    }
  }

  private synchronized void startServer() {
    if (ending) {
      return;
    }
    try {
      server =
          new ProcessBuilder(command)
              .directory(folder.toFile())
              .redirectErrorStream(true)
              .redirectOutput(Redirect.appendTo(folder.resolve(LOG).toFile()))
              .start();
      System.out.println(server.pid());
    } catch (IOException e) {
      System.out.println(e.getMessage());
    }
  }

  private synchronized void cleanUp() {
    ending = true;
    if (server != null) {
      server.destroyForcibly().onExit().join();
    }
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    } catch (IOException e) {
      System.err.println("Could not remove " + folder + ": " + e);
    }
  }
}
