package io.saltpan.cli;

import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.CqlSessionBuilder;
import com.datastax.oss.driver.api.core.auth.AuthenticationException;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigRenderOptions;
import java.net.InetSocketAddress;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say where the cluster is, and the session that they lead to. */
final class Connection {
  private static final int DEFAULT_PORT = 9042;
  private static final String DRIVER = "datastax-java-driver";
  private static final Pattern WITH_PORT = Pattern.compile("(.*):(\\d+)");
  private static final String CONTACT_POINTS = DRIVER + ".basic.contact-points";
  private static final String AUTHENTICATION = DRIVER + ".advanced.auth-provider";

  /** A person is waiting, so the session is patient with a busy cluster and closes at once. */
  private static final String DEFAULTS =
      """
      basic.load-balancing-policy.class = DcInferringLoadBalancingPolicy
      basic.request.timeout = 10 seconds
      basic.application.name = saltpan-cli
      advanced.netty.io-group.shutdown.quiet-period = 0
      advanced.netty.admin-group.shutdown.quiet-period = 0
      """;

  @Option(
      names = "--host",
      paramLabel = "HOST",
      description =
          "A node. By default the contact points of --driver-config, $CQLSH_HOST, or 127.0.0.1.")
  @Nullable String host;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "By default that of a contact point, $CQLSH_PORT, or 9042.")
  @Nullable Integer port;

  @Option(
      names = "--datacenter",
      paramLabel = "NAME",
      description = "The local data centre. By default, that of the host.")
  @Nullable String dataCentre;

  @Option(
      names = "--driver-config",
      paramLabel = "FILE",
      description = "A configuration file of the Java driver, as for TLS.")
  @Nullable Path driverConfig;

  @Mixin Login login;

  /** Connects. The driver then keeps metadata only of {@code keyspaces}, if any are given. */
  CqlSession open(Terminal terminal, List<String> keyspaces) {
    Config own = ownConfig();
    Map<String, Object> given = new HashMap<>();
    List<String> nodes = contactPoints(own, terminal);
    given.put("basic.contact-points", nodes);
    if (dataCentre != null) {
      given.put("basic.load-balancing-policy.local-datacenter", dataCentre);
    }
    if (!keyspaces.isEmpty()) {
      given.put("advanced.metadata.schema.refreshed-keyspaces", keyspaces);
    }
    Config config =
        ConfigFactory.parseMap(given)
            .atKey(DRIVER)
            .withFallback(own)
            .withFallback(ConfigFactory.parseString(DEFAULTS).atKey(DRIVER));
    CqlSessionBuilder builder =
        CqlSession.builder()
            .withConfigLoader(
                DriverConfigLoader.fromString(config.root().render(ConfigRenderOptions.concise())));
    requireClass(own, TlsSettings.SECTION, "DefaultSslEngineFactory");
    Optional<Login.Credentials> credentials =
        login.find(terminal, hasSettings(own, AUTHENTICATION));
    credentials.ifPresentOrElse(
        found -> builder.withAuthCredentials(found.user(), found.password()),
        () -> requireClass(own, AUTHENTICATION, "PlainTextAuthProvider"));
    String origin = credentials.map(Login.Credentials::origin).orElse(String.valueOf(driverConfig));
    boolean tls = hasSettings(own, TlsSettings.SECTION);
    CqlSession session =
        connect(builder, error -> explain(error, String.join(", ", nodes), origin, tls));
    requireDataCentre(session);
    return session;
  }

  /**
   * A section may be empty, as in a copy of the driver's reference.conf or after an unset ${?…}.
   */
  static boolean hasSettings(Config config, String section) {
    return !config.withOnlyPath(section).entrySet().isEmpty();
  }

  /** The driver ignores a section without a class. For TLS, it would send the password in clear. */
  private void requireClass(Config own, String section, String usual) {
    if (hasSettings(own, section) && !own.hasPath(section + ".class")) {
      throw Failure.badInput(
          "%s: %s has no class, so the driver would ignore it. Add class = %s."
              .formatted(driverConfig, section, usual));
    }
  }

  private CqlSession connect(
      CqlSessionBuilder builder, Function<AllNodesFailedException, String> explain) {
    try {
      return builder.build();
    } catch (AllNodesFailedException e) {
      throw new Failure(Failure.NO_CONNECTION, explain.apply(e));
    } catch (RuntimeException e) {
      if (driverConfig == null) {
        throw e;
      }
      throw Failure.badInput(
          "the driver cannot use %s: %s%s"
              .formatted(
                  driverConfig,
                  e.getMessage(),
                  e.getCause() == null ? "" : " (" + rootMessage(e) + ")"));
    }
  }

  /** The driver connects with any name, and then finds no node for a request. */
  private static void requireDataCentre(CqlSession session) {
    String wanted =
        session
            .getContext()
            .getConfig()
            .getDefaultProfile()
            .getString(DefaultDriverOption.LOAD_BALANCING_LOCAL_DATACENTER, null);
    List<String> known =
        session.getMetadata().getNodes().values().stream()
            .map(node -> String.valueOf(node.getDatacenter()))
            .distinct()
            .sorted()
            .toList();
    if (wanted != null && !known.contains(wanted)) {
      session.close();
      throw new Failure(
          Failure.NO_CONNECTION,
          "there is no data centre %s. Give --datacenter with one of: %s."
              .formatted(wanted, String.join(", ", known)));
    }
  }

  private Config ownConfig() {
    if (driverConfig == null) {
      return ConfigFactory.empty();
    }
    try {
      Config config =
          ConfigFactory.parseFile(
                  driverConfig.toFile(), ConfigParseOptions.defaults().setAllowMissing(false))
              .resolve();
      if (!config.hasPath(DRIVER)) {
        throw Failure.badInput("%s has no section %s.".formatted(driverConfig, DRIVER));
      }
      TlsSettings.check(config, driverConfig);
      return config.withOnlyPath(DRIVER);
    } catch (ConfigException.UnresolvedSubstitution e) {
      // The name is left out, since it may be a part of a password that lacks its quotes.
      throw Failure.badInput(
          "%s: a ${…} names no setting or environment variable. Set it, or put the value in double quotes."
              .formatted(e.origin().description()));
    } catch (ConfigException.Parse e) {
      // The parser's message quotes the text, which is most often a password that lacks its quotes.
      throw Failure.badInput(
          "cannot parse %s. Check its braces, and put addresses and passwords in double quotes."
              .formatted(e.origin() == null ? driverConfig : e.origin().description()));
    } catch (ConfigException e) {
      throw Failure.badInput("--driver-config: " + e.getMessage());
    }
  }

  /** The driver would drop an address that it cannot use, and connect to this machine instead. */
  private List<String> contactPoints(Config own, Terminal terminal) {
    String usualPort =
        port != null
            ? port.toString()
            : terminal.variable("CQLSH_PORT").orElse(Integer.toString(DEFAULT_PORT));
    List<InetSocketAddress> nodes = new ArrayList<>();
    if (host == null && own.hasPath(CONTACT_POINTS)) {
      Object configured = own.getAnyRef(CONTACT_POINTS);
      for (Object point : configured instanceof List<?> list ? list : List.of(configured)) {
        Matcher parts = WITH_PORT.matcher(point.toString());
        nodes.add(
            parts.matches()
                ? address(parts.group(1), port == null ? parts.group(2) : usualPort)
                : address(point.toString(), usualPort));
      }
    }
    if (nodes.isEmpty()) {
      String name = host != null ? host : terminal.variable("CQLSH_HOST").orElse("127.0.0.1");
      if (name.matches("[^:]+:\\d+")) {
        throw Failure.badInput("give the port of %s with --port.".formatted(name));
      }
      nodes.add(address(name, usualPort));
    }
    if (nodes.stream().allMatch(InetSocketAddress::isUnresolved)) {
      throw new Failure(
          Failure.NO_CONNECTION,
          "cannot find the host %s. Check its spelling.".formatted(nodes.get(0).getHostString()));
    }
    return nodes.stream()
        .filter(node -> !node.isUnresolved())
        .map(node -> node.getHostString() + ":" + node.getPort())
        .toList();
  }

  private static InetSocketAddress address(String name, String port) {
    if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
      throw Failure.badInput("%s is not a port.".formatted(port));
    } else if (name.isBlank()) {
      throw Failure.badInput("the name of the host is empty.");
    }
    return new InetSocketAddress(name.strip(), Integer.parseInt(port));
  }

  private static String rootMessage(Throwable error) {
    if (error instanceof NoSuchFileException) {
      return "there is no file " + error.getMessage();
    }
    Throwable cause = error.getCause();
    return TlsSettings.causeOf(error)
        .orElseGet(
            () ->
                cause != null
                    ? rootMessage(cause)
                    : requireNonNullElse(error.getMessage(), error.getClass().getSimpleName()));
  }

  private String explain(
      AllNodesFailedException failure, String nodes, String passwordOrigin, boolean tls) {
    Throwable error =
        failure.getAllErrors().values().stream().flatMap(List::stream).findFirst().orElse(failure);
    if (error instanceof AuthenticationException) {
      return String.valueOf(error.getMessage()).contains("no authenticator configured")
          ? "%s needs a login. Add --user.".formatted(nodes)
          : "%s refused the login. Check the user, and the password from %s."
              .formatted(nodes, passwordOrigin);
    }
    // The driver keeps the socket's own error beside that of the request which it failed.
    Throwable reason = error.getSuppressed().length > 0 ? error.getSuppressed()[0] : error;
    return "cannot connect to %s (%s). Check --host and --port, and %s."
        .formatted(
            nodes,
            rootMessage(reason).replaceAll(": \\p{XDigit}{32,}$", ""),
            tls ? "the TLS settings in " + driverConfig : "give TLS settings with --driver-config");
  }
}
