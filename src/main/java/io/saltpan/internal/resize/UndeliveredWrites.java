package io.saltpan.internal.resize;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.internal.schema.ServerRefusal;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Watches for earlier writes that exist only in a batch log or as hints. A read at ALL does not see
 * them, so a copy made before they arrive would leave them behind.
 *
 * <p>Batch logs must empty first, since replaying a batch can leave hints. Hints are harder to see:
 * {@code pending_hints} lists a file only from when it is closed until its delivery starts. So this
 * waits until every file that matters must have been closed, and then for each node to have no such
 * file listed and no delivery under way.
 *
 * <p>For one thread at a time.
 */
public final class UndeliveredWrites {

  /** What is known of the writes. */
  public enum Status {
    DELIVERED,
    /** Some may still be on their way, or a node does not answer. */
    PENDING,
    /** None are seen, but the role lacks {@link #grants()} or the driver ignores some nodes. */
    NOT_VISIBLE
  }

  /** The default {@code hints_flush_period}: how long a hint stays in memory, in no file. */
  private static final long HINT_FLUSH_MILLIS = 10_000;

  /** A node closes its files for live peers every ten seconds. The rest is a margin. */
  private static final long HINT_FILE_CLOSE_MILLIS = 13_000;

  private static final Duration BATCH_LOG_TIMEOUT = Duration.ofSeconds(10);

  private static final SimpleStatement HINT_FILES =
      SimpleStatement.newInstance("SELECT oldest FROM system_views.pending_hints");
  private static final SimpleStatement HINT_DELIVERIES =
      SimpleStatement.newInstance(
          "SELECT active_tasks, pending_tasks FROM system_views.thread_pools"
              + " WHERE name = 'HintsDispatcher'");

  private final CqlSession session;
  private final long sinceMillis;
  private final SimpleStatement olderBatch;

  private final Set<Node> withoutBatches = new HashSet<>();
  private final Set<Node> withoutHints = new HashSet<>();

  /** When every file with a hint that matters is closed. 0 until the wait for that has started. */
  private long filesClosedAt;

  /** Whether a table could not be read during the current check. */
  private boolean refused;

  /** Watches the writes that reached a coordinator before {@code sinceMicros}, on its clock. */
  public UndeliveredWrites(CqlSession session, long sinceMicros) {
    this.session = session;
    this.sinceMillis = TimeUnit.MICROSECONDS.toMillis(sinceMicros);
    // The table is in the order of its time-based ids, and every finished batch leaves a tombstone.
    // The bound keeps the scan from passing those of later batches. Earlier ones make it slow.
    this.olderBatch =
        SimpleStatement.newInstance(
                "SELECT id FROM system.batches WHERE token(id) <= token(?) LIMIT 1",
                Uuids.endOf(sinceMillis))
            .setTimeout(BATCH_LOG_TIMEOUT);
  }

  /** The statements that let a role see undelivered writes, one on each line. */
  public static String grants() {
    return Stream.of("system.batches", "system_views.pending_hints", "system_views.thread_pools")
        .map(table -> "GRANT SELECT ON " + table + " TO <role>;")
        .collect(joining("\n"));
  }

  /**
   * Asks the nodes in turn, and blocks. Call it about once a second: a node must be seen to stay
   * up, since its peers close their files for it only then.
   */
  public Status check() {
    Collection<Node> all = session.getMetadata().getNodes().values();
    List<Node> reachable =
        all.stream().filter(node -> node.getDistance() != NodeDistance.IGNORED).toList();
    refused = false;
    try {
      if (haveBatches(reachable) || mayHaveHints(reachable, all.size() > 1)) {
        return Status.PENDING;
      }
    } catch (DriverException e) {
      restartWaitForHints();
      return Status.PENDING;
    }
    return refused || reachable.size() < all.size() ? Status.NOT_VISIBLE : Status.DELIVERED;
  }

  private boolean haveBatches(List<Node> nodes) {
    for (Node node : nodes) {
      if (!withoutBatches.contains(node)) {
        Optional<List<Row>> batches = query(node, olderBatch);
        if (batches.isPresent()) {
          restartWaitForHints();
          if (!batches.get().isEmpty()) {
            return true;
          }
          withoutBatches.add(node);
        }
      }
    }
    return false;
  }

  private void restartWaitForHints() {
    filesClosedAt = 0;
    withoutHints.clear();
  }

  private boolean mayHaveHints(List<Node> nodes, boolean hasPeers) {
    long now = System.currentTimeMillis();
    if (filesClosedAt == 0) {
      // A lone node has no peer to write hints for, and so no file to wait for.
      filesClosedAt =
          hasPeers ? Math.max(now, sinceMillis + HINT_FLUSH_MILLIS) + HINT_FILE_CLOSE_MILLIS : now;
    }
    boolean pending = false;
    for (Node node : nodes) {
      // Every node is asked every time, to notice one that goes down.
      Optional<List<Row>> files = query(node, HINT_FILES);
      if (files.isPresent() && (now < filesClosedAt || hasOldFile(files.get()))) {
        pending = true;
      } else if (!withoutHints.contains(node)) {
        pending |= isDelivering(node, files.isPresent());
      }
    }
    return pending;
  }

  /** A node that was once idle is not checked again, since later hints may keep some node busy. */
  private boolean isDelivering(Node node, boolean filesVisible) {
    List<Row> pool = query(node, HINT_DELIVERIES).orElse(List.of());
    if (pool.isEmpty()) {
      refused = true;
      return false;
    }
    // A delivery that has just failed has put its file back on the list.
    boolean busy =
        pool.get(0).getInt("active_tasks") + pool.get(0).getInt("pending_tasks") > 0
            || query(node, HINT_FILES).filter(this::hasOldFile).isPresent();
    if (!busy && filesVisible) {
      withoutHints.add(node);
    }
    return busy;
  }

  /** Counts files opened during the wait too, in case a node's clock is fast. */
  private boolean hasOldFile(List<Row> files) {
    return files.stream()
        .anyMatch(file -> requireNonNull(file.getInstant(0)).toEpochMilli() <= filesClosedAt);
  }

  /** Empty if the role may not read the table, or the server lacks it. */
  private Optional<List<Row>> query(Node node, SimpleStatement select) {
    try {
      return Optional.of(session.execute(select.setNode(node).setIdempotent(true)).all());
    } catch (DriverException e) {
      if (ServerRefusal.isDenial(e) || e instanceof InvalidQueryException) {
        refused = true;
        return Optional.empty();
      }
      throw e;
    }
  }
}
