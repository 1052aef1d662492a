package io.saltpan.cassandra;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** A node's place in a cluster: its data centre, addresses and tokens. */
record Member(
    int index,
    String dataCentre,
    InetSocketAddress cql,
    InetSocketAddress gossip,
    List<Long> tokens) {
  private static final int TOKENS_PER_NODE = 16;

  static List<Member> ring(int... nodesPerDataCentre) {
    if (Arrays.stream(nodesPerDataCentre).min().orElse(0) < 1) {
      throw new IllegalArgumentException(
          "A cluster needs one or more data centres of one or more nodes, but got "
              + Arrays.toString(nodesPerDataCentre));
    }
    int size = Arrays.stream(nodesPerDataCentre).sum();
    List<Member> ring = new ArrayList<>();
    for (int dc = 0; dc < nodesPerDataCentre.length; dc++) {
      String name = nodesPerDataCentre.length == 1 ? "datacenter1" : "dc" + (dc + 1);
      for (int i = 0; i < nodesPerDataCentre[dc]; i++) {
        int index = ring.size();
        InetAddress host = Loopback.host(index);
        ring.add(
            new Member(
                index, name, Loopback.freePort(host), Loopback.freePort(host), deal(index, size)));
      }
    }
    return List.copyOf(ring);
  }

  /** Evenly spaced tokens, dealt in turn: shares are equal, and placement repeats across runs. */
  private static List<Long> deal(int index, int size) {
    long step = Long.divideUnsigned(-1L, (long) size * TOKENS_PER_NODE);
    return LongStream.range(0, TOKENS_PER_NODE)
        .mapToObj(round -> Long.MIN_VALUE + step / 2 + step * (round * size + index))
        .toList();
  }

  @Override
  public String toString() {
    return "node " + index + " (" + ContactPoints.format(cql) + ")";
  }
}
