package io.saltpan.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs the command line in this JVM, against one node. */
public record Cli(
    InetSocketAddress node, Map<String, String> environment, Path home, String input) {
  public record Result(int exitCode, String out, String err) {
    /** Its output, which must be that of a success. */
    public String ok() {
      assertThat(exitCode).as(err).isZero();
      return out;
    }

    JsonNode json() {
      return parse(ok());
    }

    /** Checks that it failed with one line, which has some parts. */
    public void failed(int code, String... parts) {
      assertThat(exitCode).as(err).isEqualTo(code);
      assertThat(out).isEmpty();
      assertThat(err.lines()).singleElement().asString().startsWith("saltpan: ").contains(parts);
    }
  }

  public static Cli on(CqlSession session) {
    Node node = session.getMetadata().getNodes().values().iterator().next();
    return new Cli(
        (InetSocketAddress) node.getEndPoint().resolve(),
        Map.of(),
        Path.of("target", "no-home"),
        "");
  }

  static JsonNode parse(String json) {
    try {
      return new ObjectMapper().readTree(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Cli withVariable(String name, String value) {
    return new Cli(node, Map.of(name, value), home, input);
  }

  Cli typing(String answer) {
    return new Cli(node, environment, home, answer);
  }

  List<String> withAddress(String... args) {
    List<String> all = new ArrayList<>(List.of(args));
    all.addAll(
        List.of("--host", node.getAddress().getHostAddress(), "--port", "" + node.getPort()));
    return all;
  }

  public Result run(String... args) {
    return runAsGiven(withAddress(args).toArray(String[]::new));
  }

  Result runAsGiven(String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Terminal terminal =
        new Terminal(
            new BufferedReader(new StringReader(input)),
            new PrintWriter(out, true),
            new PrintWriter(err, true),
            environment,
            home,
            null);
    int exitCode = SaltpanCli.run(terminal, args);
    return new Result(exitCode, out.toString(), err.toString());
  }
}
