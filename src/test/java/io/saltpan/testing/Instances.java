package io.saltpan.testing;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.SecuredNode;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** The instances of one test, each with the shortest lease. They are closed together. */
public final class Instances implements AutoCloseable {
  private final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();

  /** An instance with the shortest lease, so that a resize takes about three seconds. */
  public static Saltpan.Builder quick(CqlSession session) {
    return Saltpan.builder(session)
        .layoutLease(Duration.ofMillis(500))
        .maxClockSkew(Duration.ofMillis(50));
  }

  /** A new instance on the shared session. */
  public Saltpan start() {
    return start(Db.SESSION);
  }

  public Saltpan start(CqlSession session) {
    return closing(quick(session).build());
  }

  /** A new instance whose role has these grants. */
  public Saltpan startAs(SecuredNode node, String... grants) {
    return start(closing(node.connect(node.createRole(grants))));
  }

  public <T extends AutoCloseable> T closing(T resource) {
    open.push(resource);
    return resource;
  }

  @Override
  public void close() {
    for (AutoCloseable resource : open) {
      try {
        resource.close();
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
