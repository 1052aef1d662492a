package io.saltpan.internal.request;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.saltpan.internal.schema.TableSchema;
import java.util.UUID;

/** One table's statements. The driver holds prepared statements only weakly, so they live here. */
public final class Templates {
  private static final int MAX_STATEMENTS = 1024;

  private final LoadingCache<String, Template> templates;

  public Templates(UUID tableId) {
    templates =
        Caffeine.newBuilder()
            .maximumSize(MAX_STATEMENTS)
            .executor(Runnable::run)
            .build(cql -> new Template(TableSchema.tagged(cql, tableId)));
  }

  public Template of(String cql) {
    return templates.get(cql);
  }
}
