package io.saltpan.internal.request;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.saltpan.internal.schema.TableSchema;
import java.util.UUID;

/** One table's statements. The driver holds prepared statements only weakly, so they live here. */
public final class StatementCache {
  private static final int MAX_STATEMENTS = 1024;

  private final LoadingCache<String, LazyStatement> templates;

  public StatementCache(UUID tableId) {
    templates =
        Caffeine.newBuilder()
            .maximumSize(MAX_STATEMENTS)
            .executor(Runnable::run)
            .build(cql -> new LazyStatement(TableSchema.tagged(cql, tableId)));
  }

  public LazyStatement of(String cql) {
    return templates.get(cql);
  }
}
