package io.saltpan.cassandra;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnknownHostException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Hands out loopback addresses and free ports. */
final class Loopback {
  // Below the ephemeral range, where any outgoing connection could take a stopped node's port.
  private static final int FIRST_PORT = 12_000;
  private static final int PORTS = 20_000;

  // A random start keeps JVMs apart; counting up keeps this JVM's nodes apart before they bind.
  private static final AtomicInteger next =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(PORTS));

  private Loopback() {}

  /**
   * An address of the node's own, because Cassandra tells drivers nothing about peers that share
   * its address. Where only 127.0.0.1 exists, as on macOS, the nodes differ by port alone.
   */
  static InetAddress host(int index) {
    InetAddress own = numbered(index + 1);
    return canBind(new InetSocketAddress(own, 0)) ? own : numbered(1);
  }

  private static InetAddress numbered(int last) {
    try {
      return InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) last});
    } catch (UnknownHostException e) {
      throw new AssertionError("Four bytes are always an address", e);
    }
  }

  static InetSocketAddress freePort(InetAddress host) {
    for (int attempt = 0; attempt < PORTS; attempt++) {
      var address = new InetSocketAddress(host, FIRST_PORT + next.getAndIncrement() % PORTS);
      if (canBind(address)) {
        return address;
      }
    }
    throw new IllegalStateException("No free port on " + host);
  }

  private static boolean canBind(InetSocketAddress address) {
    try (ServerSocket socket = new ServerSocket()) {
      socket.bind(address);
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
