package io.saltpan.internal.catalog;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.schema.TableName;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Converts a layout to and from a row of {@code saltpan_layouts}, in format 1 or 2: see
 * docs/formats.md. Format 2 uses the columns that format 1 made, since adding one would need the
 * right to alter the table.
 */
final class LayoutRow {
  static final String COLUMNS =
      """
      (
        table_name text PRIMARY KEY,
        format int, revision uuid, table_id uuid, bucketing frozen<map<text, text>>,
        lease_ms bigint, skew_ms bigint, adopted boolean, next_bucket bigint,
        rules frozen<list<tuple<list<blob>, bigint, int, int, bigint>>>,
        target frozen<list<tuple<list<blob>, bigint, int, int, bigint>>>,
        phase text, fence bigint, first_bucket int, from_period bigint,
        notes map<text, frozen<list<blob>>>
      )""";

  /**
   * A layout may have thousands of rules, so a renewal asks only for its revision. But read repair
   * copies just the columns that a query names, and could give a replica a new revision beside an
   * old definition. So a poll names every column of the definition, in a way that returns little.
   */
  private static final String POLL = "revision, format, bucketing['revision'] AS cell_revision";

  private static final String POLL_WITH_FORMAT_1 =
      LayoutFormat1.COLUMNS.stream()
          .map(column -> ", WRITETIME(" + column + ")")
          .collect(Collectors.joining("", POLL + ", notes", ""));

  private LayoutRow() {}

  /** What to select to learn whether a layout is still the stored one. */
  static String poll(Layout known) {
    return known.format() == Layout.Format.CURRENT ? POLL : POLL_WITH_FORMAT_1;
  }

  /** Whether the answer to a {@link #poll} shows this layout. */
  static boolean isUnchanged(Row polled, Layout known) {
    return known.format() == Layout.Format.FIRST
        ? polled.getInt("format") == 1 && known.revision().equals(polled.getUuid("revision"))
        : polled.getInt("format") == 2
            && known.revision().toString().equals(polled.getString("cell_revision"));
  }

  /** Whether a whole row has the layout of this table in {@link Layout.Format#CURRENT}. */
  static boolean isCurrent(Row row, UUID tableId) {
    return row.getInt("format") == 2
        && LayoutFormat2.isCurrent(
            requireNonNull(row.getMap("bucketing", String.class, String.class)), tableId);
  }

  /** The values of all columns but the table's name and the notes. */
  static Map<String, @Nullable Object> write(Layout layout) {
    boolean first = layout.format() == Layout.Format.FIRST;
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    if (first) {
      row.putAll(LayoutFormat1.write(layout));
    } else {
      LayoutFormat1.COLUMNS.forEach(column -> row.put(column, null));
      row.put("bucketing", LayoutFormat2.write(layout));
    }
    row.put("format", first ? 1 : 2);
    row.put("revision", layout.revision());
    return row;
  }

  static Layout read(TableName table, Row row) {
    int format = row.getInt("format");

    Map<String, String> cell = requireNonNull(row.getMap("bucketing", String.class, String.class));
    if (format != 1 && format != 2) {
      throw new SaltpanException(
          "%s: its layout is stored in format %d, and this version of Saltpan reads only 1 and 2. Upgrade Saltpan."
              .formatted(table, format));
    }
    try {
      return format == 1
          ? LayoutFormat1.read(requireNonNull(row.getUuid("revision")), cell, row)
          : LayoutFormat2.read(cell);
    } catch (RuntimeException e) {
      // The cause is left out because it may quote a key.
      throw new SaltpanException(
          "%s: its row of saltpan_layouts is damaged (%s). Restore it from a backup."
              .formatted(table, e.getClass().getSimpleName()));
    }
  }
}
