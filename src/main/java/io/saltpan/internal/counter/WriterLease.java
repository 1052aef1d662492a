package io.saltpan.internal.counter;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.saltpan.OverloadException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Holds this instance's writer id, which names its slot in every counter or member of a table.
 *
 * <p>Ids come from a pool, lowest first, so a restart reuses a slot and does not add one. Only one
 * instance may count on an id at a time. It holds the id for a lease, counted from before its claim
 * was sent, and another takes over only once that has ended by every clock. An add is acknowledged
 * only if the lease still holds after its write.
 *
 * <p>An earlier holder may have been paused, and still send a write. So a claim also bounds its
 * holder's timestamps, and the next holder starts above that bound.
 *
 * <p>Instances that start together all find the same id free. Their transactions would contend
 * until they timed out, and the driver closes the connection on such a timeout. So each first makes
 * a <em>bid</em>, which is a plain write, and moves on if another's bid has replaced it. Bids only
 * spare the server: the transaction alone decides who holds an id.
 *
 * <p>The lease is renewed only while adds come, so an idle instance gives its id up.
 */
public final class WriterLease {
  private static final int MAX_WRITERS = 10_000;

  /** How often another instance may claim an id first, before the adds that wait are failed. */
  private static final int MAX_LOST_RACES = 64;

  /**
   * After more lost races than this, a search takes random steps of up to {@link #MAX_STEP} ids.
   */
  private static final int FEW_LOST_RACES = 3;

  private static final int MAX_STEP = 32;
  private static final int MAX_ERRORS = 3;

  /**
   * The right to one write of a slot.
   *
   * @param owner stands for one unbroken time of holding the id
   */
  public record Turn(String slot, UUID owner, long timestamp) {}

  /** A claim that was stored, and when it was sent. */
  private record Held(int id, String slot, UUID owner, long until, long nanos, long micros) {}

  private final TableName table;
  private final WriterPool pool;
  private final Clocks clocks;
  private final long lengthMicros;
  private final long skewMicros;

  // Guarded by this.
  private @Nullable Held held;
  private @Nullable CompletableFuture<Void> renewal;
  private long lastTimestamp;
  private boolean released;

  public WriterLease(
      TableName table, WriterPool pool, Clocks clocks, Duration length, Duration skew) {
    this.table = table;
    this.pool = pool;
    this.clocks = clocks;
    this.lengthMicros = length.toNanos() / 1000;
    this.skewMicros = skew.toNanos() / 1000;
  }

  /** A slot, and a timestamp above all that it was ever written with. */
  public CompletableFuture<Turn> nextTurn() {
    return nextTurn(MAX_ERRORS);
  }

  private CompletableFuture<Turn> nextTurn(int renewalsLeft) {
    Turn turn = null;
    boolean due = true;
    synchronized (this) {
      if (released) {
        return failedFuture(new SaltpanException(table + ": this Saltpan is closed."));
      }
      long timestamp = Math.max(lastTimestamp + 1, clocks.micros());
      if (held != null && ageOf(held) < lengthMicros && timestamp <= held.until()) {
        lastTimestamp = timestamp;
        turn = new Turn(held.slot(), held.owner(), timestamp);
        due = ageOf(held) > lengthMicros / 3;
      }
    }
    if (turn == null && renewalsLeft == 0) {
      return failedFuture(
          new SaltpanException(
              table + ": leasing a writer id takes longer than the lease. Try again."));
    }
    CompletableFuture<Void> renewed = due ? renew() : Futures.done();
    return turn != null
        ? completedFuture(turn)
        : renewed.thenCompose(unused -> nextTurn(renewalsLeft - 1));
  }

  /** Another turn, which fails unless the id has been this instance's since an earlier one. */
  public CompletableFuture<Turn> turnAfter(Turn earlier) {
    return nextTurn()
        .thenApply(
            turn -> {
              if (!turn.owner().equals(earlier.owner())) {
                throw new SaltpanException(
                    table
                        + ": this instance was paused or cut off for so long that another took its writer id.");
              }
              return turn;
            });
  }

  /** By the wall clock too, because the monotonic one stops while a machine sleeps. */
  private long ageOf(Held claim) {
    return Math.max((clocks.nanos() - claim.nanos()) / 1000, clocks.micros() - claim.micros());
  }

  /** Joins the renewal that is under way, or starts one. */
  private CompletableFuture<Void> renew() {
    CompletableFuture<Void> result = new CompletableFuture<>();
    Search search;
    synchronized (this) {
      if (renewal != null) {
        return renewal;
      }
      renewal = result;
      search = new Search(held);
    }
    Futures.onEnd(
        Futures.repeat(search::step),
        (unused, error) -> {
          synchronized (this) {
            renewal = null;
          }
          Futures.settle(result, error);
        });
    return result;
  }

  /**
   * Extends the claim on the id that was held or, if another has taken that, claims the lowest free
   * one.
   */
  private final class Search {
    private int id;
    private UUID owner;
    private boolean renewing;
    private int lostRaces;
    private int errors;

    Search(@Nullable Held before) {
      this.renewing = before != null;
      this.id = before == null ? 0 : before.id();
      this.owner = before == null ? UUID.randomUUID() : before.owner();
    }

    /** Says whether to go on. */
    CompletableFuture<Boolean> step() {
      if (id >= MAX_WRITERS || lostRaces > MAX_LOST_RACES) {
        throw new OverloadException(
            table + ": other instances have taken every writer id that was tried. Try again.",
            null,
            false);
      }
      return pool.read(id)
          .thenCompose(this::claimIfFree)
          .exceptionally(
              error -> {
                // If the claim was stored after all, the next read shows that.
                if (++errors < MAX_ERRORS && ErrorKind.mayPass(Futures.unwrap(error))) {
                  return true;
                }
                throw Futures.unchecked(Futures.unwrap(error));
              });
    }

    private CompletableFuture<Boolean> claimIfFree(WriterPool.Claim seen) {
      boolean own = owner.equals(seen.owner());
      if (!own && renewing) {
        renewing = false;
        owner = UUID.randomUUID();
        id = 0;
        return completedFuture(true);
      }
      if (own) {
        return claim(seen);
      }
      if (seen.owner() != null && clocks.micros() <= seen.until() + skewMicros) {
        id++;
        return completedFuture(true);
      }
      return pool.bid(id, seen, owner).thenCompose(leading -> leading ? claim(seen) : moveOn());
    }

    /**
     * A few instances keep to the lowest ids. Many spread out, or each id would take them a round.
     */
    private CompletableFuture<Boolean> moveOn() {
      int beyondFew = Math.max(0, ++lostRaces - FEW_LOST_RACES);
      id += 1 + ThreadLocalRandom.current().nextInt(Math.min(MAX_STEP, 1 + 4 * beyondFew));
      return completedFuture(true);
    }

    private CompletableFuture<Boolean> claim(WriterPool.Claim seen) {
      long nanos = clocks.nanos();
      long micros = clocks.micros();
      Held claim =
          new Held(
              id, Slot.ofWriter(pool.dataCentre(), id), owner, until(seen, micros), nanos, micros);
      return pool.replace(id, seen, new WriterPool.Claim(owner, claim.until()))
          .thenApply(
              stored -> {
                if (stored) {
                  hold(claim, renewing ? 0 : seen.until());
                }
                lostRaces++;
                return !stored;
              });
    }

    /** A new holder's timestamps start above all earlier ones, and get a whole lease of room. */
    private long until(WriterPool.Claim seen, long micros) {
      synchronized (WriterLease.this) {
        return renewing
            ? Math.max(seen.until(), Math.max(micros, lastTimestamp) + lengthMicros)
            : Math.max(seen.until(), Math.max(micros, lastTimestamp)) + lengthMicros;
      }
    }
  }

  private synchronized void hold(Held claim, long usedByOthers) {
    held = claim;
    lastTimestamp = Math.max(lastTimestamp, usedByOthers);
  }

  /** Gives the id up for good, so that the next instance to start can take it at once. */
  public CompletableFuture<?> release() {
    CompletableFuture<Void> underWay;
    synchronized (this) {
      released = true;
      underWay = requireNonNullElseGet(renewal, Futures::done);
    }
    return underWay.thenCompose(unused -> free());
  }

  private CompletableFuture<Boolean> free() {
    Held last;
    long used;
    synchronized (this) {
      last = held;
      used = lastTimestamp;
    }
    return last == null
        ? completedFuture(false)
        : pool.replace(
            last.id(),
            new WriterPool.Claim(last.owner(), last.until()),
            new WriterPool.Claim(null, Math.max(1, used)));
  }
}
