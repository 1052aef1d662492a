package io.saltpan.cassandra;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.CONTROL_CONNECTION_AGREEMENT_TIMEOUT;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.LOAD_BALANCING_LOCAL_DATACENTER;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.LOAD_BALANCING_POLICY_CLASS;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.METADATA_SCHEMA_ENABLED;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.METADATA_SCHEMA_WINDOW;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.NETTY_ADMIN_SHUTDOWN_QUIET_PERIOD;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.NETTY_IO_SHUTDOWN_QUIET_PERIOD;
import static java.util.stream.Collectors.joining;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.CqlSessionBuilder;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.datastax.oss.driver.api.core.config.ProgrammaticDriverConfigLoaderBuilder;
import com.datastax.oss.driver.api.core.metadata.Node;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a driver finds a cluster, and which data centre it treats as local. */
record ContactPoints(List<InetSocketAddress> addresses, String dataCentre) {
  private static final Pattern HOST_AND_PORT = Pattern.compile("(.+):(\\d{1,5})");

  /** Reads {@code host:port[,host:port]}. A blank data centre is asked of the cluster. */
  static ContactPoints parse(String property, String dataCentre) {
    List<InetSocketAddress> addresses =
        Arrays.stream(property.split(",", -1)).map(ContactPoints::parseAddress).toList();
    return new ContactPoints(
        addresses, dataCentre.isBlank() ? discoverDataCentre(addresses) : dataCentre);
  }

  private static InetSocketAddress parseAddress(String text) {
    Matcher parts = HOST_AND_PORT.matcher(text.strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "-Dsaltpan.cassandra takes host:port[,host:port], but has \"" + text + "\"");
    }
    return new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
  }

  /** The data centre of the earliest address that belongs to a node. */
  private static String discoverDataCentre(List<InetSocketAddress> addresses) {
    try (CqlSession session = connectToAll(addresses)) {
      return session.getMetadata().getNodes().values().stream()
          .filter(node -> addresses.contains(node.getEndPoint().resolve()))
          .min(Comparator.comparingInt(node -> addresses.indexOf(node.getEndPoint().resolve())))
          .map(Node::getDatacenter)
          .orElseThrow(
              () ->
                  new IllegalStateException(
                      "Cannot tell the data centre of "
                          + addresses
                          + ". Set -Dsaltpan.datacenter."));
    }
  }

  /** A session for a look at the nodes, which treats every data centre as local. */
  static CqlSession connectToAll(List<InetSocketAddress> addresses) {
    DriverConfigLoader options =
        quickOptions()
            .withString(LOAD_BALANCING_POLICY_CLASS, "BasicLoadBalancingPolicy")
            .withBoolean(METADATA_SCHEMA_ENABLED, false)
            .withDuration(CONTROL_CONNECTION_AGREEMENT_TIMEOUT, Duration.ZERO)
            .build();
    return CqlSession.builder().addContactPoints(addresses).withConfigLoader(options).build();
  }

  CqlSessionBuilder sessionBuilder(UnaryOperator<ProgrammaticDriverConfigLoaderBuilder> options) {
    var defaults = quickOptions().withString(LOAD_BALANCING_LOCAL_DATACENTER, dataCentre);
    return CqlSession.builder()
        .addContactPoints(addresses)
        .withConfigLoader(options.apply(defaults).build());
  }

  /** By default the driver idles for a second after each schema change, and for two on close. */
  private static ProgrammaticDriverConfigLoaderBuilder quickOptions() {
    return DriverConfigLoader.programmaticBuilder()
        .withDuration(METADATA_SCHEMA_WINDOW, Duration.ofMillis(5))
        .withInt(NETTY_IO_SHUTDOWN_QUIET_PERIOD, 0)
        .withInt(NETTY_ADMIN_SHUTDOWN_QUIET_PERIOD, 0);
  }

  String asProperty() {
    return addresses.stream().map(ContactPoints::format).collect(joining(","));
  }

  static String format(InetSocketAddress address) {
    return address.getHostString() + ":" + address.getPort();
  }
}
