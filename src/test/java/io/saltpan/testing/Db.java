package io.saltpan.testing;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.cassandra.Cassandra;
import java.util.concurrent.atomic.AtomicInteger;

/** Tables for tests, in one keyspace of the shared server. */
public final class Db {
  public static final CqlSession SESSION = Cassandra.shared().session();
  public static final String KEYSPACE = Cassandra.shared().createKeyspace("saltpan_test");

  private static final AtomicInteger TABLES = new AtomicInteger();

  private Db() {}

  /** Creates a table from what follows its name in CQL, and returns the qualified name. */
  public static String table(String definition) {
    String name = KEYSPACE + ".t" + TABLES.incrementAndGet();
    SESSION.execute("CREATE TABLE " + name + " " + definition);
    return name;
  }
}
