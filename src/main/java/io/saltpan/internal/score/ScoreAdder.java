package io.saltpan.internal.score;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.CallOptions;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.AddCombiner;
import io.saltpan.internal.counter.CounterRegistry;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.counter.WriterTable;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.ranking.AddsTable;
import io.saltpan.internal.ranking.RankingRegistry;
import io.saltpan.internal.ranking.TableRanking;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.FirstAdds;
import io.saltpan.internal.write.Writer;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What the adds to one table's members share on an instance: their queues, its writer id and the
 * settler.
 */
public final class ScoreAdder {
  final Table table;
  final Writer writer;
  final ScoreSettler settler;
  private final CqlSession session;
  private final RankingRegistry rankings;
  private final CounterRegistry counters;
  private final AddCombiner combiner;
  private final AtomicLong failedWrites = new AtomicLong();
  private @Nullable CompletableFuture<Void> creating;

  /**
   * When the table of adds was created that this instance has waited for: see {@link FirstAdds}.
   */
  private volatile long awaitedCreation;

  /** The table of adds is newer than the one that this instance has waited for. */
  private static final class NewAddsTableException extends SaltpanException {
    private static final long serialVersionUID = 1L;

    NewAddsTableException(TableName table) {
      super(table + ": its table of adds has just been created anew. Try again.");
    }
  }

  ScoreAdder(Table table, CallOptions options, ScoreRegistry.AddServices services) {
    int keyColumns = table.structure().key().size();
    this.table = table;
    this.writer = services.writer();
    this.session = services.engine().session();
    this.rankings = services.rankings();
    this.counters = services.counters();
    this.combiner =
        new AddCombiner(
            table.name(), table.catalog().clocks(), add -> add.row().subList(0, keyColumns));
    this.settler = new ScoreSettler(this, services.engine(), options);
  }

  public AddCombiner combiner() {
    return combiner;
  }

  TableRanking ranked() {
    return rankings.ranked(table, table.layout());
  }

  ScoreRules rules(TableRanking ranked) {
    return new ScoreRules(table.name(), ranked.score(), combiner, failedWrites);
  }

  WriterLease lease() {
    return counters.leaseOf(table);
  }

  /** The member with an encoded primary key. */
  public MemberId member(List<ByteBuffer> primaryKey) {
    Key key = table.key(primaryKey);
    List<ByteBuffer> clustering = table.clustering(primaryKey);
    return new MemberId(
        ranked().adds().hashOf(key, clustering),
        key,
        KeyStructure.concat(key.values(), clustering));
  }

  /**
   * Creates the tables that adds need, once, or gives null if that is done. It waits for the first
   * add, since a role that only puts may have no right to create them. It ends once no instance can
   * write without knowing of them.
   */
  public synchronized @Nullable CompletableFuture<Void> createTables() {
    AddsTable adds = ranked().adds();
    boolean ended = creating != null && creating.isDone();
    if (creating == null || creating.isCompletedExceptionally() || (ended && !adds.exists())) {
      creating =
          table
              .catalog()
              .onBlockingThread(
                  () -> {
                    TableCreator.createBoth(
                        () -> adds.createIfMissing(session),
                        () -> WriterTable.createIfMissing(session, table.name()));
                    long createdAt =
                        LayoutEditor.persist(
                                table.name(),
                                table.catalog().clocks(),
                                attempt -> {
                                  Futures.await(table.catalog().schema().check());
                                  return Optional.of(table.catalog().schema().snapshot())
                                      .filter(SchemaSnapshot::takesAdds);
                                })
                            .addsCreatedAt();
                    table.catalog().clocks().sleep(FirstAdds.WAIT);
                    return createdAt;
                  })
              .thenAccept(createdAt -> awaitedCreation = createdAt);
      return creating;
    }
    return ended ? null : creating;
  }

  /** Stops an update before its first write, if another instance has created the table anew. */
  void requireAwaitedTable() {
    if (table.catalog().schema().snapshot().addsCreatedAt() > awaitedCreation) {
      throw new NewAddsTableException(table.name());
    }
  }

  private static boolean needsTables(Throwable error) {
    return error instanceof NewAddsTableException || ServerRefusal.isMissingTable(error);
  }

  /** Stores adds that the combiner has gathered, which are all for one key. */
  public CompletableFuture<Void> store(List<Add> adds, Call call) {
    return update(adds, call)
        .exceptionallyCompose(
            error ->
                !call.mayHaveWritten() && needsTables(Futures.unwrap(error))
                    ? createTablesAgain(call)
                        .thenCompose(unused -> update(combiner.stillAwaited(adds), call))
                    : CompletableFuture.failedFuture(error))
        .exceptionallyCompose(
            error -> CompletableFuture.failedFuture(withOutcomeOf(call, Futures.unwrap(error))));
  }

  private CompletableFuture<Void> update(List<Add> adds, Call call) {
    TableRanking ranked = ranked();
    ScoreStore store = new TableScoreStore(this, ranked, call);
    return new ScoreUpdate(adds, table.structure().key().size(), rules(ranked), store).run();
  }

  /**
   * After a table turned out to be missing or new. If the user's own is missing, nothing is
   * created.
   */
  private CompletableFuture<Void> createTablesAgain(Call call) {
    return call.awaitShared(table.catalog().schema().check(), "the schema")
        .thenCompose(
            unused -> {
              if (table.catalog().schema().problem() != null) {
                return Futures.done();
              }
              CompletableFuture<Void> created;
              synchronized (this) {
                if (creating != null && creating.isDone()) {
                  creating = null;
                }
                created = createTables();
              }
              return created == null ? Futures.done() : call.awaitWithoutDeadline(created);
            });
  }

  /** Once a slot may be stored its adds may count, whatever the step that failed says of itself. */
  private static Throwable withOutcomeOf(Call call, Throwable error) {
    boolean saysUnapplied =
        error instanceof IllegalArgumentException
            || (error instanceof SaltpanException failure && !failure.mayHaveBeenApplied());
    return saysUnapplied && call.mayHaveWritten()
        ? new SaltpanException(String.valueOf(error.getMessage()), error.getCause(), true)
        : error;
  }
}
