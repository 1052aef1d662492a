package io.saltpan.cassandra;

import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.session.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/** One node of a {@link LocalCluster}. */
public final class LocalNode {
  private final LocalCluster cluster;
  private final Member member;
  private final Path folder;
  private final NodeLog log;
  private final GuardedProcess server;
  private volatile boolean live;

  LocalNode(LocalCluster cluster, Member member, NodeConfig config) {
    this.cluster = cluster;
    this.member = member;
    try {
      folder = Files.createTempDirectory("saltpan-cassandra-");
      log = new NodeLog(folder.resolve(Warden.LOG));
      server = new GuardedProcess(folder, config.command(folder));
      config.write(member, folder);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot set up " + member, e);
    }
  }

  /** Where the node serves CQL. It stays the same across restarts. */
  public InetSocketAddress address() {
    return member.cql();
  }

  public String dataCentre() {
    return member.dataCentre();
  }

  /** This node as the session knows it, to pin a statement or to watch its state. */
  public Node in(Session session) {
    return session.getMetadata().getNodes().values().stream()
        .filter(node -> node.getEndPoint().resolve().equals(address()))
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException("The session does not know " + this));
  }

  /** Ends the node as {@code kill -9} does. Its peers take some seconds to notice. */
  public void kill() {
    live = false;
    server.kill();
  }

  /**
   * Starts the node on the data it had, killing it first if need be. Returns once all live nodes
   * see each other as up; a driver reconnects on its own schedule.
   */
  public void restart() {
    kill();
    cluster.nodes().forEach(node -> node.log.forget(member));
    launch();
    cluster.awaitUp();
  }

  /** Stops the node in its tracks with its connections open, as a long GC pause does. */
  public void freeze() {
    server.signal("STOP");
    live = false;
  }

  /** Lets a frozen node go on. {@link LocalCluster#awaitUp()} waits for its peers to notice. */
  public void thaw() {
    server.signal("CONT");
    live = true;
  }

  void launch() {
    log.reset();
    server.start();
    live = true;
  }

  boolean isLive() {
    return live;
  }

  Path folder() {
    return folder;
  }

  void awaitServing() {
    await("start", log::showsStartupComplete);
  }

  void awaitSeeing(LocalNode peer) {
    await("see " + peer + " as up", () -> log.showsUp(peer.member));
  }

  /** Waits for the node to reach a goal, and quotes its log if it dies or takes too long. */
  void await(String goal, BooleanSupplier reached) {
    boolean inTime = Patience.until(() -> !server.isAlive() || reached.getAsBoolean());
    if (!inTime || !server.isAlive()) {
      throw new IllegalStateException(
          "Cassandra %s did not %s: %s. Its log ends:%n%s"
              .formatted(this, goal, inTime ? "it exited" : "it took too long", log.tail()));
    }
  }

  void discard() {
    live = false;
    server.close();
  }

  @Override
  public String toString() {
    return member.toString();
  }
}
