package io.saltpan.internal.score;

import io.saltpan.CallOptions;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.CounterRegistry;
import io.saltpan.internal.ranking.RankingRegistry;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.LateWrites;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one {@link ScoreAdder} for each ranked table, which all of its handles share. */
public final class ScoreRegistry implements LateWrites {
  private static final Logger LOG = LoggerFactory.getLogger(ScoreRegistry.class);
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(2);

  /** The parts of an instance that adds go through. */
  public record AddServices(
      RequestEngine engine, Writer writer, RankingRegistry rankings, CounterRegistry counters) {}

  private final AddServices services;
  private final Map<TableCatalog, ScoreAdder> open = new ConcurrentHashMap<>();

  public ScoreRegistry(AddServices services) {
    this.services = services;
  }

  /** A table's adder. Its settler starts now, with the execution profile in {@code options}. */
  public ScoreAdder of(Table table, CallOptions options) {
    return open.computeIfAbsent(
        table.catalog(),
        unused -> {
          ScoreAdder adder = new ScoreAdder(table, options, services);
          adder.settler.start();
          return adder;
        });
  }

  @Override
  public CompletableFuture<Overtaken> among(List<Write> writes, Call call) {
    CompletableFuture<Overtaken> all =
        CompletableFuture.completedFuture(new Overtaken(List.of(), Long.MIN_VALUE));
    for (List<Write> ofTable :
        writes.stream().collect(Collectors.groupingBy(Write::table)).values()) {
      LateWriteCheck check = new LateWriteCheck(of(ofTable.get(0).table(), call.options()), call);
      all =
          all.thenCombine(
              check.among(ofTable),
              (one, other) ->
                  new Overtaken(
                      KeyStructure.concat(one.writes(), other.writes()),
                      Math.max(one.beaten(), other.beaten())));
    }
    return all;
  }

  /** Forgets a table that was dropped. */
  public void forget(TableName table) {
    open.values()
        .removeIf(
            adder -> {
              boolean dropped = adder.table.name().equals(table);
              if (dropped) {
                adder.settler.stop();
              }
              return dropped;
            });
  }

  /**
   * Settles this instance's last adds, which another would do only after a while. Blocks briefly.
   */
  public void close() {
    Futures.awaitAtMost(
            open.values().stream().map(adder -> adder.settler.finish()).toList(), CLOSE_WAIT)
        .ifPresent(
            error ->
                LOG.info(
                    "Some adds are left for other instances to check: {}", error.getMessage()));
  }
}
