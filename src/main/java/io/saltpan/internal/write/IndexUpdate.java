package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.index.EntryWriter;
import io.saltpan.internal.index.IndexEntry;
import io.saltpan.internal.index.IndexKey;
import io.saltpan.internal.index.StoredEntry;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

    /** Whether the side table was dropped, which is how a user removes the index. */
    CompletableFuture<Boolean> isDropped() {
      return table.periodIndex().isDropped(session, table.catalog()::onBlockingThread);
    }
  }

  /** Gives back the writes, of any tables, without the {@link DeletedPuts}. */
  CompletableFuture<List<Write>> before(List<Write> writes) {
    EntryWriter entries = table.periodIndex().entries();
    String level = call.level();
    DeletedPuts deleted = new DeletedPuts(table, timestamp);
    Map<EntryWriter.Needed, List<Write>> missing = new HashMap<>();
    for (Write write : writes) {
      EntryWriter.Needed needed = neededFor(write, level);
      if (needed == null) {
        continue;
      }
      StoredEntry stored = entries.remembered(needed);
      if (stored == null) {
        missing.computeIfAbsent(needed, unused -> new ArrayList<>(1)).add(write);
      } else {
        deleted.add(write, needed.entry().key(), stored);
      }
    }
    if (missing.isEmpty()) {
      return deleted.removeFrom(writes, call).exceptionally(this::explain);
    }
    return entries
        .store(missing.keySet(), table.timeline().now(), layout.settings().skew(), call)
        .thenCompose(
            stored -> {
              for (var each : missing.entrySet()) {
                StoredEntry entry = requireNonNull(stored.get(each.getKey()));
                each.getValue()
                    .forEach(put -> deleted.add(put, each.getKey().entry().key(), entry));
              }
              return deleted.removeFrom(writes, call);
            })
        .exceptionally(this::explain);
  }

  private EntryWriter.@Nullable Needed neededFor(Write write, String level) {
    Lifetime lifetime = write.change().lifetime();
    if (lifetime == null || !write.table().equals(table)) {
      return null;
    }
    if (level.equals("ANY")) {
      throw table.refuse(
          "a write at ANY may leave its entry in the period index only as a hint, which reads and deleteAll cannot see. Use LOCAL_ONE or above.");
    }
    IndexKey key = IndexKey.of(requireNonNull(layout.index()), write.key());
    Timeline timeline = table.timeline();
    return new EntryWriter.Needed(
        IndexEntry.of(key, write.period(), lifetime.certainEnd(timeline), timeline),
        level,
        write.ownTimestamp() != Write.NO_TIMESTAMP || call.options().timestamp().isPresent());
  }

  private List<Write> explain(Throwable wrapped) {
    Throwable error = Futures.unwrap(wrapped);
    if (ServerRefusal.isMissingTable(error)) {
      throw new MissingIndexException(
          table, requireNonNull(layout.index()).id(), call.session(), error);
    }
    throw Futures.unchecked(error);
  }
}
