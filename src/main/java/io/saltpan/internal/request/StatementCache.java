package io.saltpan.internal.request;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.saltpan.internal.schema.TableSchema;
import java.util.UUID;

/** Caches one table's statements by their CQL, since the driver holds prepared ones only weakly. */
public final class StatementCache {
  private static final int MAX_STATEMENTS = 1024;

  private final LoadingCache<String, LazyStatement> statements;

  public StatementCache(UUID tableId) {
    statements =
        Caffeine.newBuilder()
            .maximumSize(MAX_STATEMENTS)
            .executor(Runnable::run)
            .build(cql -> new LazyStatement(TableSchema.tagged(cql, tableId)));
  }

  public LazyStatement of(String cql) {
    return statements.get(cql);
  }
}
