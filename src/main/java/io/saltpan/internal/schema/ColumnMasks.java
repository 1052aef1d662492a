package io.saltpan.internal.schema;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toUnmodifiableSet;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.Version;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import java.util.Set;

/**
 * A table's masked columns, by their exact names. The server gives a role without UNMASK the mask
 * in place of the value, with no warning.
 *
 * @param masked the columns that have a mask
 * @param hidden those that this session's role reads masked, or may where that cannot be told
 */
public record ColumnMasks(Set<String> masked, Set<String> hidden) {
  public static final ColumnMasks NONE = new ColumnMasks(Set.of(), Set.of());

  private static final int FIRST_VERSION_WITH_MASKS = 5;

  public ColumnMasks {
    masked = Set.copyOf(masked);
    hidden = Set.copyOf(hidden);
  }

  /** Blocks. A table without masks costs one query, or none before Cassandra 5.0. */
  public static ColumnMasks read(CqlSession session, TableSchema schema) {
    Set<String> masked = maskedColumns(session, schema.name());
    if (masked.isEmpty()) {
      return NONE;
    }
    boolean seesMasks = new UnmaskPermission(session, schema).readsMasked(masked);
    return new ColumnMasks(masked, seesMasks ? masked : Set.of());
  }

  private static Set<String> maskedColumns(CqlSession session, TableName name) {
    if (session.getMetadata().getNodes().values().stream().allMatch(ColumnMasks::predatesMasks)) {
      return Set.of();
    }
    try {
      return new SchemaReader(session, name, null)
          .rowsOf("column_masks").stream()
              .map(row -> requireNonNull(row.getString("column_name")))
              .collect(toUnmodifiableSet());
    } catch (InvalidQueryException e) {
      // During an upgrade, an older node may be the one that answers.
      if (ServerRefusal.says(e, "column_masks")) {
        return Set.of();
      }
      throw e;
    }
  }

  private static boolean predatesMasks(Node node) {
    Version version = node.getCassandraVersion();
    return version != null && version.getMajor() < FIRST_VERSION_WITH_MASKS;
  }
}
