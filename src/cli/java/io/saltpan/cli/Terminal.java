package io.saltpan.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.saltpan.internal.inspect.LayoutText;
import io.saltpan.internal.schema.KeyStructure;
import java.io.BufferedReader;
import java.io.Console;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a command reads and writes besides the cluster. Results go to {@code out}, and questions,
 * progress and errors to {@code err}, so that the results can be piped.
 *
 * @param console null unless a person is at the keyboard
 */
record Terminal(
    BufferedReader in,
    PrintWriter out,
    PrintWriter err,
    Map<String, String> environment,
    Path home,
    @Nullable Console console) {
  // From JDK 22 to 24 there is always a console, and the worst outcome is a log with more lines.
  @SuppressWarnings("SystemConsoleNull")
  static Terminal ofProcess() {
    return new Terminal(
        new BufferedReader(new InputStreamReader(System.in, UTF_8)),
        new PrintWriter(System.out, true, UTF_8),
        new PrintWriter(System.err, true, UTF_8),
        System.getenv(),
        Path.of(System.getProperty("user.home")),
        System.console());
  }

  Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
  }

  /** Prints rows under a heading, in columns. */
  void printTable(List<String> heading, List<List<String>> rows) {
    LayoutText.aligned(KeyStructure.concat(List.of(heading), rows)).forEach(out::println);
  }
}
