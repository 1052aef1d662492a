package io.saltpan.internal.request;

import io.saltpan.internal.concurrent.Futures;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes of rows that an instance's reads hold together, by making large reads take
 * turns.
 *
 * <p>A read does not know how many rows it will find, so it reserves more before each round trip.
 * Reads that each held a part could then wait for one another for ever. So the oldest always gets
 * what it asks for, and the others get what is left of the limit, in order of age.
 */
final class ReadMemory {
  /** A read under this share of the limit is not counted: the request limit bounds their number. */
  private static final int SMALL_SHARE = 256;

  /** What one call holds and waits for. The {@link ReadMemory} guards it. */
  static final class Reservation {
    private volatile long wanted;
    private long held;

    private @Nullable CompletableFuture<Void> granted;
  }

  private final long limit;
  private final Set<Reservation> oldestFirst = new LinkedHashSet<>();
  private long held;

  ReadMemory(long limit) {
    this.limit = limit;
  }

  /** Completes once a reservation has at least this many bytes. */
  CompletableFuture<Void> raise(Reservation reservation, long bytes) {
    if (bytes <= limit / SMALL_SHARE) {
      return Futures.done();
    }
    CompletableFuture<Void> granted;
    synchronized (this) {
      if (bytes <= reservation.held) {
        return Futures.done();
      }
      granted = reservation.granted == null ? new CompletableFuture<>() : reservation.granted;
      reservation.granted = granted;
      reservation.wanted = Math.max(reservation.wanted, bytes);
      oldestFirst.add(reservation);
    }
    grant();
    return granted;
  }

  /** Frees all that a reservation holds. */
  void release(Reservation reservation) {
    if (reservation.wanted == 0) {
      return;
    }
    synchronized (this) {
      held -= reservation.held;
      reservation.held = 0;
      reservation.wanted = 0;
      reservation.granted = null;
      oldestFirst.remove(reservation);
    }
    grant();
  }

  private void grant() {
    List<CompletableFuture<Void>> ready = new ArrayList<>();
    synchronized (this) {
      boolean oldest = true;
      for (Reservation each : oldestFirst) {
        if (each.granted != null) {
          if (!oldest && held + each.wanted - each.held > limit) {
            break;
          }
          held += each.wanted - each.held;
          each.held = each.wanted;
          ready.add(each.granted);
          each.granted = null;
        }
        oldest = false;
      }
    }
    ready.forEach(granted -> granted.complete(null));
  }
}
