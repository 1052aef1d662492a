package io.saltpan.internal.score;

import io.saltpan.testing.SimulatedProcess;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The calls that were made on one member, and the check of every read against them.
 *
 * <p>Each add is a power of four and each put has a number in the bits above, so a score shows
 * which put it goes on from and how often each add was counted. A read is right if some put, delete
 * or expiry explains it: nothing later had surely replaced that, the adds that are counted can have
 * come after it, and those that are missing before it.
 */
final class MemberHistory {
  static final long NEVER = Long.MAX_VALUE / 2;
  static final int MAX_ADDS = 28;
  private static final long SKEW = SimulatedProcess.SKEW.toNanos() / 1000;

  /** An add, from when it was first made to when it was first acknowledged. */
  static final class Added {
    final long amount;
    final int dataCentre;
    long began = NEVER;
    long acknowledged = NEVER;
    int deliveries;

    private Added(long amount, int dataCentre) {
      this.amount = amount;
      this.dataCentre = dataCentre;
    }

    @Override
    public String toString() {
      return "4^" + Long.numberOfTrailingZeros(amount) / 2;
    }
  }

  /** A put, a delete or an expiry, from which adds go on. */
  static final class Start {
    /** Zero unless it is a put. */
    final long score;

    final long timestamp;
    final long began;

    /** When a quorum of each data centre had it. */
    final long[] stored = {NEVER, NEVER};

    /** For a {@code deleteAll}, when a quorum of each had its record, which is part of it. */
    final long[] recorded = {0, 0};

    /** Whether it must replace what has an earlier timestamp. */
    boolean binding;

    /** Whether it leaves a tombstone whose timestamp adds cannot read. */
    boolean unrecorded;

    /** Whether the caller chose a timestamp in the past. */
    boolean backdated;

    boolean expires;

    private Start(long score, long timestamp, long began) {
      this.score = score;
      this.timestamp = timestamp;
      this.began = began;
    }

    @Override
    public String toString() {
      return "put %d at %d".formatted(score >> (2 * MAX_ADDS), timestamp);
    }
  }

  /** {@code fresh} says whether it must include the adds that were acknowledged before it. */
  record Reading(int dataCentre, long began, long ended, Long score, boolean fresh) {
    long put() {
      return score == null ? 0 : score >> (2 * MAX_ADDS) << (2 * MAX_ADDS);
    }

    boolean follows(Reading other) {
      return fresh && began > other.ended;
    }

    long countOf(Added add) {
      return score == null ? 0 : (score / add.amount) & 3;
    }
  }

  final List<Added> adds = new ArrayList<>();
  final List<Reading> readings = new ArrayList<>();
  private final List<Start> starts = new ArrayList<>();
  private final List<Long> amounts = new ArrayList<>();
  private final Start expiry;

  /** Whatever has a TTL ends between the two times. */
  MemberHistory(Random random, long firstExpiry, long lastExpiry) {
    // Of two sums with one timestamp the greater wins, which must not always be the later.
    IntStream.range(0, MAX_ADDS).forEach(i -> amounts.add(1L << (2 * i)));
    Collections.shuffle(amounts, random);
    Arrays.fill(start(false, Long.MIN_VALUE, 0).stored, 0);
    expiry = new Start(0, lastExpiry, firstExpiry);
    Arrays.fill(expiry.stored, lastExpiry);
  }

  Added add(int dataCentre) {
    adds.add(new Added(amounts.get(adds.size()), dataCentre));
    return adds.get(adds.size() - 1);
  }

  Start start(boolean put, long timestamp, long now) {
    starts.add(new Start(put ? (long) starts.size() << (2 * MAX_ADDS) : 0, timestamp, now));
    return starts.get(starts.size() - 1);
  }

  /** How the promise was broken, if it was. */
  Optional<String> problem() {
    for (Reading reading : readings) {
      if (Long.valueOf(0).equals(reading.score()) && reading.fresh()) {
        return Optional.of(reading + ": the member is there with no add and no put");
      }
      List<String> objections = new ArrayList<>();
      if (Stream.concat(starts.stream(), Stream.of(expiry))
          .filter(start -> start.score == reading.put() && start.began <= reading.ended())
          .map(start -> objection(reading, start))
          .allMatch(objection -> objection != null && objections.add(objection))) {
        return Optional.of(reading + ": " + objections);
      }
    }
    return adds.stream()
        .filter(
            add ->
                readings.stream()
                        .filter(reading -> reading.countOf(add) > 0)
                        .map(Reading::put)
                        .distinct()
                        .count()
                    > 1)
        .map("add %s was counted both before and after a put"::formatted)
        .findFirst()
        .or(this::droppedAdd);
  }

  /** An add that overlaps a put may count before it, but not once it was read as coming after. */
  private Optional<String> droppedAdd() {
    for (Reading earlier : readings) {
      for (Reading later : readings) {
        if (earlier.put() == 0 || later.put() != earlier.put() || !later.follows(earlier)) {
          continue;
        }
        for (Added add : adds) {
          if (add.acknowledged < later.began() && earlier.countOf(add) > later.countOf(add)) {
            return Optional.of("%s: add %s is gone again".formatted(later, add));
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Why a reading cannot go on from a start, or null if it can. */
  private String objection(Reading reading, Start start) {
    for (Start other : starts) {
      if (other.binding
          && other.stored[reading.dataCentre()] < reading.began()
          && replaces(other, start)) {
        return start + " was replaced by " + other;
      }
    }
    boolean late = reading.began() > expiry.timestamp;
    if (late && start.expires) {
      return start + " has expired";
    }
    for (Added add : adds) {
      long count = reading.countOf(add);
      if (count > 1 || (count == 1 && add.began > reading.ended())) {
        return "add " + add + " was counted too often";
      } else if (count == 1 && add.acknowledged < start.began - SKEW) {
        return "add " + add + " outlived " + start;
      } else if (count == 1
          && late
          && start.score == 0
          && add.acknowledged < expiry.began - 1_000_000) {
        return "add " + add + " has expired";
      } else if (count == 0
          && reading.fresh()
          && add.acknowledged < reading.began()
          && !expiredMeanwhile(add, reading)
          && !mayPrecede(add, start)) {
        return "add " + add + " is missing after " + start;
      }
    }
    return null;
  }

  /** A score may still be read for a moment after an add has found it expired by its own clock. */
  private boolean expiredMeanwhile(Added add, Reading reading) {
    return add.acknowledged > expiry.began && reading.began() < expiry.timestamp;
  }

  private boolean replaces(Start later, Start earlier) {
    if (earlier == expiry) {
      return later.score != 0
          && !later.expires
          && starts.stream().noneMatch(other -> other.timestamp > later.timestamp)
          && !mayBePassed(later);
    }
    return later.timestamp > earlier.timestamp && !mayBePassed(later);
  }

  private boolean mayPrecede(Added add, Start start) {
    return add.began <= start.stored[add.dataCentre] + (start.unrecorded ? SKEW : 0)
        || add.began <= start.recorded[add.dataCentre]
        // No read can tell which of two deletes was the later, so the one that arrived last may be.
        || (start.unrecorded
            && start.score == 0
            && starts.stream()
                .anyMatch(
                    delete ->
                        delete.score == 0
                            && add.began <= delete.stored[add.dataCentre]
                            && delete.began < add.acknowledged
                            && delete.timestamp < start.timestamp))
        // A backdated write that races with an add can end a generation long after it was made.
        || starts.stream()
            .anyMatch(
                write -> write.backdated && write.began < add.acknowledged && racesAnAdd(write))
        // A put that arrives after its own expiry replaces earlier adds, as any late put does.
        || (start == expiry
            && starts.stream()
                .anyMatch(put -> put.expires && add.began <= put.stored[add.dataCentre]))
        // An add that went on from a put is lost with it.
        || starts.stream()
            .anyMatch(
                put ->
                    put != start
                        && put.score != 0
                        && put.began < add.acknowledged
                        && mayBePassed(put));
  }

  /**
   * A first add takes a timestamp of three hours ago or, to get above an unrecorded tombstone, of
   * up to the present. It beats the older writes that it has not seen.
   */
  private boolean mayBePassed(Start write) {
    return racesAnAdd(write)
        && (write.backdated
            || starts.stream()
                .anyMatch(
                    other ->
                        other != write && other.unrecorded && other.began < write.began + SKEW));
  }

  private boolean racesAnAdd(Start write) {
    return adds.stream()
        .anyMatch(
            add ->
                add.acknowledged > write.began - SKEW
                    && add.began < write.stored[add.dataCentre] + SKEW);
  }
}
