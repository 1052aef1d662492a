package io.saltpan.cli;

import com.datastax.oss.driver.api.core.CqlSession;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

/** A command that connects to a cluster. */
abstract class ClusterCommand implements Runnable {
  static final String VERBOSE = "--verbose";

  @ParentCommand SaltpanCli cli;
  @Mixin Connection connection;

  @Option(names = "--json", description = "Prints the result as JSON.")
  boolean json;

  @Option(names = VERBOSE, description = "Also prints the logs of Saltpan and the driver.")
  boolean verbose;

  /** The keyspaces that it looks at, or none for all. */
  abstract List<String> keyspaces();

  abstract void run(CqlSession session);

  @Override
  public final void run() {
    try (CqlSession session = connection.open(terminal(), keyspaces())) {
      run(session);
    }
  }

  Terminal terminal() {
    return cli.terminal;
  }

  /** Prints a result as JSON, or else as its own text. */
  void print(Object result) {
    terminal().out().println(json ? Json.of(result) : result);
  }
}
