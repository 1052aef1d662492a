package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.index.EntryWriter;
import io.saltpan.internal.index.IndexEntry;
import io.saltpan.internal.index.IndexKey;
import io.saltpan.internal.index.RangeDelete;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Stores the period index's entries for some puts, before they are sent: see {@link PeriodIndex}.
 */
record IndexUpdate(Table table, Layout layout, long timestamp, Call call) {
  /** A node says that the index's side table does not exist. */
  static final class MissingIndexException extends SaltpanException {
    final transient Table table;
    final UUID index;
    private final transient CqlSession session;

    MissingIndexException(Table table, UUID index, CqlSession session, Throwable cause) {
      super(
          "%s: a node does not know its period index %s yet. Try again."
              .formatted(table.name(), table.periodIndex().table().name()),
          cause,
          false);
      this.table = table;
      this.index = index;
      this.session = session;
    }

    /** Whether the side table was dropped, which is how a user removes the index. Blocks. */
    boolean isDropped() {
      return !TableCreator.existsOnAnyNode(session, table.periodIndex().table().name());
    }
  }

  /** Gives back the writes, of any tables, without those that a range delete has made void. */
  CompletableFuture<List<Write>> before(List<Write> writes) {
    EntryWriter entries = table.periodIndex().entries();
    String level = call.level();
    List<EntryWriter.@Nullable Needed> needs = new ArrayList<>(writes.size());
    Map<EntryWriter.Needed, List<RangeDelete>> deletes = new HashMap<>();
    Set<EntryWriter.Needed> missing = new HashSet<>();
    for (Write write : writes) {
      EntryWriter.Needed needed = neededFor(write, level);
      needs.add(needed);
      List<RangeDelete> known = needed == null ? List.of() : entries.remembered(needed);
      if (known == null) {
        missing.add(needed);
      } else if (!known.isEmpty()) {
        deletes.put(needed, known);
      }
    }
    if (missing.isEmpty()) {
      return completedFuture(deletes.isEmpty() ? writes : surviving(writes, needs, deletes));
    }
    return entries
        .store(missing, table.timeline().now(), layout.settings().skew(), call)
        .exceptionally(this::explain)
        .thenApply(
            found -> {
              deletes.putAll(found);
              return surviving(writes, needs, deletes);
            });
  }

  private EntryWriter.@Nullable Needed neededFor(Write write, String level) {
    Lifetime lifetime = write.change().lifetime();
    if (lifetime == null || !write.table().equals(table)) {
      return null;
    }
    IndexKey key = IndexKey.of(requireNonNull(layout.index()), write.key());
    Timeline timeline = table.timeline();
    return new EntryWriter.Needed(
        IndexEntry.of(key, write.period(), lifetime.certainEnd(timeline), timeline),
        level,
        write.ownTimestamp() != Write.NO_TIMESTAMP || call.options().timestamp().isPresent());
  }

  private List<Write> surviving(
      List<Write> writes,
      List<EntryWriter.@Nullable Needed> needs,
      Map<EntryWriter.Needed, List<RangeDelete>> deletes) {
    List<Write> surviving = new ArrayList<>(writes.size());
    for (int i = 0; i < writes.size(); i++) {
      Write write = writes.get(i);
      if (deletes.getOrDefault(needs.get(i), List.of()).stream()
          .noneMatch(
              delete ->
                  delete.hides(
                      write.rows().fixed(), write.timestampOr(timestamp), table.order(false)))) {
        surviving.add(write);
      }
    }
    return surviving;
  }

  private <T> T explain(Throwable wrapped) {
    Throwable error = Futures.unwrap(wrapped);
    if (ServerRefusal.isMissingTable(error)) {
      throw new MissingIndexException(
          table, requireNonNull(layout.index()).id(), call.session(), error);
    }
    throw Futures.unchecked(error);
  }
}
