package io.saltpan.cli;

import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.CqlSessionBuilder;
import com.datastax.oss.driver.api.core.auth.AuthenticationException;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigRenderOptions;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say where the cluster is, and the session that they lead to. */
final class Connection {
  private static final int DEFAULT_PORT = 9042;
  private static final String DRIVER = "datastax-java-driver";
  private static final String CONTACT_POINTS = DRIVER + ".basic.contact-points";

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
          "A node. By default $CQLSH_HOST, the contact points of --driver-config, or 127.0.0.1.")
  @Nullable String host;

  @Option(names = "--port", paramLabel = "PORT", description = "By default $CQLSH_PORT, or 9042.")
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
    if (host != null || port != null || !own.hasPath(CONTACT_POINTS)) {
      given.put("basic.contact-points", List.of(address(terminal)));
    }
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
    login
        .find(terminal, own.hasPath(DRIVER + ".advanced.auth-provider"))
        .ifPresent(found -> builder.withAuthCredentials(found.user(), found.password()));
    try {
      return builder.build();
    } catch (AllNodesFailedException e) {
      throw new Failure(
          Failure.NO_CONNECTION,
          explain(e, String.join(", ", config.getStringList(CONTACT_POINTS))));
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
      return config.withOnlyPath(DRIVER);
    } catch (ConfigException e) {
      throw Failure.badInput("--driver-config: " + e.getMessage());
    }
  }

  private String address(Terminal terminal) {
    String name = host != null ? host : terminal.variable("CQLSH_HOST").orElse("127.0.0.1");
    String number =
        port != null
            ? port.toString()
            : terminal.variable("CQLSH_PORT").orElse(Integer.toString(DEFAULT_PORT));
    if (!number.matches("\\d{1,5}") || Integer.parseInt(number) > 65_535) {
      throw Failure.badInput("%s is not a port.".formatted(number));
    } else if (name.matches("[^:]+:\\d+")) {
      throw Failure.badInput("give the port of %s with --port.".formatted(name));
    } else if (new InetSocketAddress(name, 0).isUnresolved()) {
      // The driver would drop the name, and connect to this machine instead.
      throw new Failure(
          Failure.NO_CONNECTION, "cannot find the host %s. Check --host.".formatted(name));
    }
    return name + ":" + number;
  }

  private static String explain(AllNodesFailedException failure, String nodes) {
    Throwable error =
        failure.getAllErrors().values().stream().flatMap(List::stream).findFirst().orElse(failure);
    if (error instanceof AuthenticationException) {
      return String.valueOf(error.getMessage()).contains("no authenticator configured")
          ? "%s needs a login. Add --user.".formatted(nodes)
          : "%s refused the login. Check the user and the password.".formatted(nodes);
    }
    // The driver keeps the socket's own error beside that of the request which it failed.
    Throwable reason = error.getSuppressed().length > 0 ? error.getSuppressed()[0] : error;
    while (reason.getCause() != null) {
      reason = reason.getCause();
    }
    return "cannot connect to %s (%s). Check --host and --port, and give TLS settings with --driver-config."
        .formatted(
            nodes, requireNonNullElse(reason.getMessage(), reason.getClass().getSimpleName()));
  }
}
