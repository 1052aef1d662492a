package io.saltpan.cassandra;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The files and the command line of each node in a cluster. */
record NodeConfig(
    Server server, List<Member> ring, Durability durability, Map<String, String> overrides) {
  private static final String YAML = "cassandra.yaml";
  private static final String TOPOLOGY = "cassandra-rackdc.properties";
  private static final String LOGGING = "server-logback.xml";
  private static final String JVM_OPTIONS = "server-jvm.options";

  void write(Member member, Path folder) throws IOException {
    Files.write(
        folder.resolve(YAML),
        settings(member).entrySet().stream().map(e -> e.getKey() + ": " + e.getValue()).toList());
    Files.write(folder.resolve(TOPOLOGY), List.of("dc=" + member.dataCentre(), "rack=rack1"));
    for (String resource : List.of(LOGGING, JVM_OPTIONS)) {
      try (InputStream in = NodeConfig.class.getResourceAsStream(resource)) {
        Files.copy(in, folder.resolve(resource));
      }
    }
    Files.createDirectory(folder.resolve("triggers"));
  }

  List<String> command(Path folder) {
    List<String> options = new ArrayList<>(durability.flags());
    options.add("@" + folder.resolve(JVM_OPTIONS));
    options.add("-Dcassandra.config=" + folder.resolve(YAML).toUri());
    options.add("-Dcassandra-rackdc.properties=" + folder.resolve(TOPOLOGY).toUri());
    options.add("-Dlogback.configurationFile=" + folder.resolve(LOGGING));
    options.add("-Dcassandra.storagedir=" + folder);
    options.add("-Dcassandra.triggers_dir=" + folder.resolve("triggers"));
    // Native libraries are unpacked here, and a killed JVM would leave them behind.
    options.add("-Djava.io.tmpdir=" + folder);
    options.add("-Djna.tmpdir=" + folder);
    return server.command(options);
  }

  private Map<String, String> settings(Member member) {
    Map<String, String> yaml = new TreeMap<>(durability.settings());
    // A name of its own, so that no node of another cluster is ever taken in.
    yaml.put("cluster_name", "saltpan-" + ring.get(0).gossip().getPort());
    yaml.put("partitioner", "org.apache.cassandra.dht.Murmur3Partitioner");
    yaml.put("endpoint_snitch", "GossipingPropertyFileSnitch");
    yaml.put("num_tokens", String.valueOf(member.tokens().size()));
    yaml.put("initial_token", member.tokens().stream().map(String::valueOf).collect(joining(",")));
    yaml.put("listen_address", member.gossip().getHostString());
    yaml.put("storage_port", String.valueOf(member.gossip().getPort()));
    yaml.put("rpc_address", member.cql().getHostString());
    yaml.put("native_transport_port", String.valueOf(member.cql().getPort()));
    yaml.put("seed_provider", everyNodeAsSeed());
    yaml.put("auto_bootstrap", "false");
    yaml.put("auto_snapshot", "false");
    // For the test that a view is refused.
    yaml.put("materialized_views_enabled", "true");
    // A restarted node would wait ten seconds for peers that are down.
    yaml.put("block_for_peers_timeout_in_secs", "-1");
    // These regions start at 8 KiB. Heap buffers take 1 MiB for each table that is written to.
    yaml.put("memtable_allocation_type", "offheap_objects");
    if (server.version().startsWith("4.")) {
      // Tests make hundreds of each. Since 5.0 these warnings are off by default.
      yaml.put("table_count_warn_threshold", "100000");
      yaml.put("keyspace_count_warn_threshold", "100000");
    }
    yaml.putAll(overrides);
    return yaml;
  }

  /** Seeds can start in any order, and restart whichever of their peers are down. */
  private String everyNodeAsSeed() {
    return "[{class_name: org.apache.cassandra.locator.SimpleSeedProvider, parameters: [{seeds: '%s'}]}]"
        .formatted(ring.stream().map(m -> ContactPoints.format(m.gossip())).collect(joining(",")));
  }
}
