package io.saltpan.internal.score;

import io.saltpan.internal.counter.WriterPool;
import io.saltpan.internal.layout.Key;
import io.saltpan.testing.SimulatedNetwork;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What the simulated writers of one key share. */
final class ScoreCluster {
  static final int MEMBERS = 2;

  /** A part of the protocol that a run can do without, to show that it is needed. */
  enum Safeguard {
    BLOCKING_READ_REPAIR,
    READING_SLOTS_AGAIN,
    COUNTED_TIMESTAMPS,
    CONFIRMING_SCORES_EVERYWHERE,
    CONFIRMING_SLOTS_EVERYWHERE,
    LEASE_CHECK,
    NOTING_THAT_IT_WAS_SHOWN,

    POSITIONS_AS_TIMESTAMPS,

    RECORDS_OF_DELETES,
    SETTLING
  }

  /**
   * A member that is to be checked. Each is a new object, as each stored mark has a new timestamp.
   */
  static final class Mark {
    final MemberId member;

    Mark(MemberId member) {
      this.member = member;
    }
  }

  final SimulatedNetwork network;
  final int dataCentres;
  final int slowPercent;
  final Safeguard without;
  final List<ScoreReplicas> replicas = new ArrayList<>();
  final List<Map<Integer, WriterPool.Claim>> claims = List.of(new HashMap<>(), new HashMap<>());
  final List<Mark> marks = new ArrayList<>();

  /** A resize refuses sums with timestamps up to this. */
  long fence = Long.MIN_VALUE;

  /** The records of deletes with timestamps up to this have expired. */
  long recordsExpiredUpTo = Long.MIN_VALUE;

  ScoreCluster(SimulatedNetwork network, int dataCentres, Safeguard without) {
    this.network = network;
    this.dataCentres = dataCentres;
    this.slowPercent = network.random.nextInt(30);
    this.without = without;
    IntStream.range(0, MEMBERS)
        .forEach(
            i ->
                replicas.add(
                    new ScoreReplicas(
                        network, dataCentres, without != Safeguard.BLOCKING_READ_REPAIR)));
  }

  static MemberId member(int index) {
    return new MemberId(ByteBuffer.allocate(4).putInt(0, index), new Key(List.of()), List.of());
  }

  ScoreReplicas of(MemberId member) {
    return replicas.get(member.hash().getInt(0));
  }
}
