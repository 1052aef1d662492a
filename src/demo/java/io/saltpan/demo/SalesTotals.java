package io.saltpan.demo;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.Ranking;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/**
 * Turns sale events into the totals that a ranking takes. Events may come in any order, any number
 * of times, and to any number of instances at once.
 *
 * <p>Each sale is stored under its id, so a repeat changes nothing. A product's total is the sum of
 * its stored sales, and is also the write timestamp of its row, so a total never replaces a greater
 * one. Write those rows in no other way: a timestamp from a clock would beat every total.
 *
 * @param <T> the type of a product's row
 */
public final class SalesTotals<T> {

  /** One event. Its id is the same in every delivery. */
  public record Sale(UUID id, UUID productId, int quantity) {
    public Sale {
      if (quantity < 1) {
        throw new IllegalArgumentException("a sale's quantity must be positive");
      }
    }
  }

  private static final int REQUESTS_AT_ONCE = 64;

  private final CqlSession session;
  private final Ranking<T> ranking;
  private final BiFunction<UUID, Integer, T> toRow;
  private final PreparedStatement insert;
  private final PreparedStatement sum;

  /**
   * Creates the table {@code sales} in the keyspace, unless it is there.
   *
   * @param toRow makes a product's row from its id and its total
   */
  public SalesTotals(
      CqlSession session, String keyspace, Ranking<T> ranking, BiFunction<UUID, Integer, T> toRow) {
    String table = keyspace + ".sales";
    session.execute(
        "CREATE TABLE IF NOT EXISTS "
            + table
            + " (product_id uuid, sale_id uuid, quantity int, PRIMARY KEY (product_id, sale_id))");
    this.session = session;
    this.ranking = ranking;
    this.toRow = toRow;
    this.insert =
        session.prepare(
            "INSERT INTO " + table + " (product_id, sale_id, quantity) VALUES (?, ?, ?)");
    this.sum = session.prepare("SELECT sum(quantity) FROM " + table + " WHERE product_id = ?");
  }

  /** Counts some sales. Acknowledge them once this returns; if it fails, deliver them again. */
  public void record(Collection<Sale> sales) {
    sendAll(sales.stream().map(s -> insert.bind(s.productId(), s.id(), s.quantity())).toList());

    // Of the instances that store a product's sales, the last to do so sums them all.
    List<UUID> products = sales.stream().map(Sale::productId).distinct().toList();
    List<AsyncResultSet> sums = sendAll(products.stream().map(sum::bind).toList());

    Map<T, Instant> rows = new HashMap<>();
    for (int i = 0; i < products.size(); i++) {
      int total = sums.get(i).one().getInt(0);
      rows.put(toRow.apply(products.get(i), total), Instant.EPOCH.plusMillis(total));
    }
    ranking.putAll(rows.keySet(), rows::get);
  }

  /** At a quorum, so that a sum sees every sale that was stored before it. */
  private List<AsyncResultSet> sendAll(List<BoundStatement> statements) {
    List<CompletableFuture<AsyncResultSet>> sent = new ArrayList<>();
    for (BoundStatement statement : statements) {
      if (sent.size() >= REQUESTS_AT_ONCE) {
        sent.get(sent.size() - REQUESTS_AT_ONCE).join();
      }
      sent.add(
          session
              .executeAsync(statement.setConsistencyLevel(LOCAL_QUORUM).setIdempotent(true))
              .toCompletableFuture());
    }
    return sent.stream().map(CompletableFuture::join).toList();
  }
}
